/* Null and freed pointers in copies and memsets. CUDA only returns an error for them, which a
 * program that ignored a failed allocation will ignore too. */
#include "shim.h"

#include "base/util.h"
#include "core/findings.h"
#include "core/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* Null plus an offset into any block that a card could hold. */
static bool is_near_null(uint64_t address) {
    unsigned char unused = 0;
    const int saved_errno = errno;
    void *page = (void *)(uintptr_t)(address & -(uint64_t)getpagesize());
    const bool is_near = address < 256 * VL_GIB && mincore(page, 1, &unused) && errno == ENOMEM;
    errno = saved_errno;
    return is_near;
}

/* The model may place a device variable where a freed block was, and the ledger never hears of it.
 */
static bool is_simulators_own(uint64_t address) {
    CUdeviceptr start = 0;
    return vl_the_session->simulated &&
           !cuPointerGetAttribute(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address);
}

static void report(const vl_event *event, const char *role, uint64_t address, bool was_freed) {
    char message[200];
    snprintf(message, sizeof message, "%s %s %#" PRIx64 ", %s", vl_call_name(event->call), role,
             address,
             was_freed ? "which was freed"
             : address ? "which is an offset from null"
                       : "a null pointer");
    vl_report_finding(&(vl_finding){.kind = was_freed ? "freed-pointer" : "null-pointer",
                                    .message = message,
                                    .block = was_freed ? address : 0});
}

static void check(const vl_event *event, CUresult result, const char *role, uint64_t address) {
    vl_resource block;
    if (result == CUDA_ERROR_INVALID_VALUE && !event->cause) {
        const vl_block_state state = vl_ledger_locate(address, &block);
        if (state == VL_BLOCK_FREED || (state == VL_BLOCK_UNKNOWN && is_near_null(address)))
            report(event, role, address, state == VL_BLOCK_FREED);
    } else if (result == CUDA_SUCCESS && vl_ledger_is_freed_but_mapped(address) &&
               !shim_is_capturing(shim_event_stream(event)) && !is_simulators_own(address)) {
        report(event, role, address, true);
    }
}

void shim_check_pointers(const vl_event *event, CUresult result) {
    if (!event->bytes) return;
    check(event, result, "to", event->handle);
    if (event->point == VL_POINT_COPY) check(event, result, "from", event->detail);
}

CUresult shim_check_batch(const vl_event *event, CUresult result, const CUdeviceptr *to,
                          const CUdeviceptr *from, size_t count) {
    for (size_t i = 0; to && from && i < count; i++) {
        check(event, result, "to", to[i]);
        check(event, result, "from", from[i]);
    }
    return result;
}
