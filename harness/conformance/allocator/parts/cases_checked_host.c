/* The checked allocator's requests for host memory, which an integrated device shares. */
#include "checked_subject.h"

#include <cuda.h>
#include <stdlib.h>

enum { ALIGNMENT = 64 };

#define LARGEST_HOST_REQUEST (ROOM - MARGIN - ALIGNMENT - sizeof(size_t))

static void need_device(bool integrated) {
    simulated_machine()->integrated = integrated;
    leave_room(ROOM);
    if (device_is_integrated() != integrated)
        UNSUPPORTED("it needs %s device; --backend sim has one",
                    integrated ? "an integrated" : "a discrete");
}

static void expect_host_status(size_t bytes, vl_status expected, const char *state) {
    vl_status status = ask_host(bytes, ALIGNMENT);
    EXPECT(status == expected, "%s, a host request for %s should be %s, but gave %s", state,
           size_text(bytes), vl_status_name(expected), vl_status_name(status));
}

static void on_integrated(void) {
    need_device(true);
    expect_host_status(LARGEST_HOST_REQUEST, VL_OK, "on an integrated device with 256 MiB free");
    expect_host_status(LARGEST_HOST_REQUEST + 1, VL_ERR_OOM,
                       "on an integrated device with 256 MiB free");
    fail_all(VL_ONLY(MEMINFO), CUDA_ERROR_UNKNOWN);
    expect_host_status(1000, VL_ERR_BACKEND, "when free memory cannot be read");
}

static void on_discrete(void) {
    need_device(false);
    expect_host_status(LARGEST_HOST_REQUEST + 1, VL_OK, "on a discrete device");
    EXPECT(!calls.made[VL_POINT_MEMINFO], "a host request queried the memory of a discrete device");
}

static void with_no_device(const void *unused) {
    (void)unused;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    expect_host_status(1000, VL_OK, "with no device");
}

/* A real runtime answers some of these from memory, with no driver call to fail. */
static bool expect_after_fault(vl_point_set failing, int error, vl_status expected) {
    fail_all(failing, error);
    vl_status status = ask_host(1000, ALIGNMENT);
    disarm();
    EXPECT(!faults_fired() || status == expected, "a host request should be %s, but gave %s",
           vl_status_name(expected), vl_status_name(status));
    return faults_fired() > 0;
}

static void host_errors(void) {
    run_isolated(with_no_device, NULL);
    start_cuda();
    expect_after_fault(VL_ONLY(DEVICE_GET), CUDA_ERROR_NO_DEVICE, VL_OK);
    expect_after_fault(VL_ONLY(DEVICE_GET), CUDA_ERROR_STUB_LIBRARY, VL_OK);
    bool fired = expect_after_fault(VL_ONLY(DEVICE_GET), CUDA_ERROR_UNKNOWN, VL_ERR_BACKEND);
    fired |= expect_after_fault(VL_ONLY(DEVICE_QUERY), CUDA_ERROR_UNKNOWN, VL_ERR_BACKEND);
    if (!fired) UNEXERCISED("a host request made no query that could be failed");
}

const test_case checked_host_cases[] = {
    {"checked.host/integrated", MUST, ALWAYS, on_integrated,
     "On an integrated device, a host request passes the same check, with its alignment and a "
     "size_t added."},
    {"checked.host/discrete", MUST, ALWAYS, on_discrete,
     "On a discrete device, a host request is not checked."},
    {"checked.host.errors", MUST, ALWAYS, host_errors,
     "With no device or driver the host check is skipped; any other failed query is BACKEND."},
    {0}};
