#include "fixture.h"

#include "conformance/framework/subject.h"

#include <cuda.h>
#include <stdlib.h>

#define REGISTERS VL_ONLY(HOST_REGISTER)
#define UNREGISTERS VL_ONLY(HOST_UNREGISTER)

enum { BYTES = 8192 };

static _Alignas(4096) char ours[BYTES], others[BYTES], never_pinned[BYTES];

static void pin(void *pointer, size_t bytes) {
    bool pinned = false;
    DO(pin, pointer, bytes, &pinned);
    EXPECT(pinned, "pin() succeeded, and says that the memory is not pinned");
}

static void *pinned_by_cuda(void) {
    void *block = NULL;
    MUST_WORK(cuMemHostAlloc(&block, BYTES, 0));
    return block;
}

static void in_place(void) {
    begin_with_fallback();
    pin(others, BYTES);
    DO(load, adapter_called('a'));
    clear_timeline();
    for (int is_null = 0; is_null <= 1; is_null++) {
        bool pinned = true;
        DO(pin, is_null ? NULL : ours, is_null ? BYTES : 0, &pinned);
        EXPECT(!pinned && !cuda_calls(REGISTERS), "null or zero bytes was pinned");
    }
    expect_entries("nothing", "to pin null or zero bytes");
    pin(ours, BYTES);
    const moment *emptied = call_to(AT_CUDAHostAllocatorEmptyCache),
                 *registered = cuda_call(REGISTERS, 0);
    EXPECT(registered && registered->event.handle == (uintptr_t)ours &&
               registered->event.bytes == BYTES,
           "the range was not registered");
    /* NVIDIA's runtime may add flags of its own. */
    EXPECT(!is_simulated() || !registered->event.detail, "it was registered with flags");
    EXPECT(emptied && emptied < registered,
           "the adapter's pinned cache was not emptied before registering");
}

static void idempotent(void) {
    begin_with_adapter();
    pin(ours, BYTES);
    clear_timeline();
    pin(ours, BYTES);
    pin(ours + 100, 100);
    pin(pinned_by_cuda(), BYTES);
    EXPECT(!cuda_calls(REGISTERS), "memory that was pinned already was registered again");
}

static void ownership(void) {
    begin_with_adapter();
    MUST_WORK(cuMemHostRegister(others, BYTES, 0));
    void *const foreign[] = {others, pinned_by_cuda()};
    DO(unpin, NULL);
    DO(unpin, never_pinned);
    for (size_t i = 0; i < VL_COUNT(foreign); i++) {
        pin(foreign[i], BYTES); /* which does not make it the dispatcher's */
        const vl_status status = TRY(unpin, foreign[i]);
        EXPECT(!cuda_calls(UNREGISTERS), "it unregistered memory that it had not registered");
        expect_status(VL_ERR_STATE, status, "unpinning what someone else has pinned");
    }
    pin(ours, BYTES);
    DO(unpin, ours);
    DO(unpin, ours);
    EXPECT(cuda_calls(UNREGISTERS) == 1 && !holder_of((uintptr_t)ours),
           "its own range was not unregistered, once");
}

static void free_order(void) {
    begin_with_fallback();
    vl_tensor_block block = allocated(HOST, BYTES);
    DO(load, adapter_called('a'));
    for (int of_adapter = 0; of_adapter <= 1; of_adapter++) {
        if (of_adapter) block = allocated(HOST, BYTES);
        const uint64_t address = (uintptr_t)block.pointer;
        pin(block.pointer, BYTES);
        clear_timeline();
        DO(deallocate, &block);
        const moment *unregistered = cuda_call(UNREGISTERS, 0), *freed = call_to(AT_CPURawDelete);
        EXPECT(unregistered && !holder_of(address),
               "a block was freed while it was still registered");
        EXPECT(!of_adapter || (freed && unregistered < freed),
               "a block was freed before it was unregistered");
    }
}

/* An error that a runtime cannot clear, as when it has failed to start, is not the subject's. */
static void expect_quiet_no(const void *where) {
    set_activity("%s", (const char *)where);
    EXPECT(!ops.is_pinned(self, ours), "memory is said to be pinned");
    if (!runtime_is_reachable() || !peek_last_error()) return;
    clear_last_error();
    EXPECT(peek_last_error(), "the query's error was left for the caller to find");
}

static void ask_with_no_device(const void *where) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    create_dispatcher(false);
    expect_quiet_no(where);
}

static void ask_with_broken_driver(const void *where) {
    create_dispatcher(false);
    fail_all(VL_ONLY(DEVICE_INIT), CUDA_ERROR_SYSTEM_DRIVER_MISMATCH);
    set_operation(ALLOCATE);
    expect_quiet_no(where);
}

static void query(void) {
    run_isolated(ask_with_no_device, "there was no device");
    run_isolated(ask_with_broken_driver, "the driver would not start");
    the_outcome->activity[0] = '\0';
    begin_with_adapter();
    CUdeviceptr managed = 0;
    MUST_WORK(cuMemAllocManaged(&managed, BYTES, CU_MEM_ATTACH_GLOBAL));
    pin(ours, BYTES);
    EXPECT(!ops.is_pinned(self, &managed) && !ops.is_pinned(self, NULL),
           "the stack, or null, is said to be pinned");
    EXPECT(!ops.is_pinned(self, allocated(0, BYTES).pointer) &&
               !ops.is_pinned(self, (void *)managed),
           "device or managed memory is said to be pinned");
    EXPECT(ops.is_pinned(self, pinned_by_cuda()) && ops.is_pinned(self, ours + 100),
           "pinned or registered memory is said not to be");
    run_isolated(expect_quiet_no, "in a forked child");
}

const test_case pinning_cases[] = {
    {"dispatch.pin.in_place", MUST, ALWAYS, in_place,
     "Pinning empties the adapter's pinned cache, and then registers the range."},
    {"dispatch.pin.idempotent", MUST, ALWAYS, idempotent,
     "Pinning what is pinned succeeds without registering it again."},
    {"dispatch.pin.ownership", MUST, ALWAYS, ownership,
     "Only what the dispatcher registered is unregistered; what others pinned is STATE."},
    {"dispatch.pin.free_order", MUST, ALWAYS, free_order,
     "A host block that the dispatcher pinned is unregistered before it is freed."},
    {"dispatch.pin.query", MUST, ALWAYS, query,
     "Only page-locked host memory is pinned; where CUDA cannot say, it is not, and no error is "
     "left."},
    {0}};
