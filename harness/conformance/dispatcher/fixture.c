#include "fixture.h"

#include "conformance/framework/subject.h"
#include "conformance/framework/threads.h"

#include <cuda.h>
#include <string.h>

vl_dispatcher_ops ops;
vl_dispatcher *self;
_Thread_local vl_error said;
static _Thread_local void *context_before;

void before_entry(void) {
    said = (vl_error){0};
    context_before = current_context();
    set_operation(ALLOCATE); /* the only one that this suite's faults are armed for */
    note_progress();
}

vl_status after_entry(const char *entry, vl_status status) {
    set_operation(0);
    note_progress();
    said.message[sizeof said.message - 1] = '\0';
    EXPECT(!context_before || current_context() == context_before,
           "%s() left another device current", entry);
    return status;
}

void expect_status(vl_status expected, vl_status found, const char *call) {
    EXPECT(found == expected, "%s should be %s, but gave %s%s%s", call, vl_status_name(expected),
           vl_status_name(found), *said.message ? ": " : "", said.message);
}

void create_dispatcher(bool host_only) {
    const vl_dispatcher_config config = {sizeof config, host_only, watched_heap()};
    load_subject();
    clear_timeline();
    expect_status(VL_OK, ops.create(&config, &self, &said), "create()");
}

void begin_with_fallback(void) {
    start_cuda();
    create_dispatcher(false);
}

void begin_with_adapter(void) {
    begin_with_fallback();
    DO(load, adapter_called('a'));
    clear_timeline();
}

vl_tensor_block allocated(int device, size_t bytes) {
    vl_tensor_block block = {0};
    DO(allocate, device, bytes, 64, &block);
    EXPECT(block.pointer && block.bytes >= bytes && block.device == device,
           "allocate(%s) gave a block that is null, too small or of another device",
           size_text(bytes));
    return block;
}

vl_tensor_block allocated_pinned(size_t bytes) {
    vl_tensor_block block = {0};
    DO(allocate_pinned, bytes, &block);
    EXPECT(block.pointer && block.device == HOST, "allocate_pinned() gave no host block");
    return block;
}

void *workspace(int device, size_t bytes) {
    void *pointer = NULL;
    DO(allocate_workspace, device, bytes, &pointer);
    EXPECT(pointer, "a workspace of %s is null", size_text(bytes));
    return pointer;
}

void *stream_on(int device) {
    CUstream made = NULL;
    void *before = use_device(device);
    MUST_WORK(cuStreamCreate(&made, CU_STREAM_NON_BLOCKING));
    use_context(before);
    disown((uintptr_t)made);
    return made;
}

static void *thread_main(void *body) {
    use_device(0);
    ((void (*)(void))body)();
    return NULL;
}

void run_on_thread(void (*body)(void)) {
    pthread_join(start_thread(thread_main, (void *)body), NULL);
}

void expect_entries(const char *expected, const char *when) {
    EXPECT(!strcmp(entries_called(), expected),
           "%s, the adapter should be asked for %s, but was asked for %s", when, expected,
           entries_called());
    clear_timeline();
}

char server(void) {
    clear_timeline();
    vl_tensor_block block = allocated(HOST, 100);
    const moment *asked = call_to(AT_CPURawAlloc);
    const char letter = (char)(asked ? asked->call.adapter : 0);
    DO(deallocate, &block);
    clear_timeline();
    return letter;
}
