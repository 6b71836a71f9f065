#include "checked_subject.h"

#include <vramlab/checked.h>

vl_error checked_error;

static void begin_request(void) {
    checked_error = (vl_error){0};
    reset_calls();
    set_operation(ALLOCATE);
}

vl_status ask_device(size_t count, size_t element_bytes) {
    void *pointer = NULL;
    vl_error unused;
    begin_request();
    vl_status status = LIBRARY(vl_checked_allocate)(count, element_bytes, &pointer, &checked_error);
    set_operation(0);
    if (status == VL_OK) LIBRARY(vl_checked_deallocate)(pointer, &unused);
    return status;
}

vl_status ask_host(size_t bytes, size_t alignment) {
    char *pointer = NULL;
    begin_request();
    vl_status status =
        LIBRARY(vl_checked_allocate_host)(bytes, alignment, (void **)&pointer, &checked_error);
    set_operation(0);
    if (status != VL_OK) return status;
    EXPECT(pointer && (uintptr_t)pointer % alignment == 0, "a host block aligned to %zu is at %p",
           alignment, (void *)pointer);
    pointer[0] = pointer[bytes - 1] = 1;
    LIBRARY(vl_checked_deallocate_host)(pointer);
    return status;
}

void expect_granted(uint64_t bytes, const char *state) {
    vl_status status = ask_device(bytes, 1);
    EXPECT(status == VL_OK, "%s, a request for %s was refused (%s: %s)", state, size_text(bytes),
           vl_status_name(status), checked_error.message);
}

void expect_refused_early(uint64_t bytes, const char *state) {
    vl_status status = ask_device(bytes, 1);
    EXPECT(status == VL_ERR_OOM, "%s, a request for %s should be OOM, but gave %s", state,
           size_text(bytes), vl_status_name(status));
    EXPECT(!calls_made(VL_ALLOC_POINTS), "%s, a request for %s reached cudaMalloc", state,
           size_text(bytes));
}
