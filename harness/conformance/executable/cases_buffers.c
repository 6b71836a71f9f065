#include "fixture.h"

static void fresh(void) {
    static const vl_allocation wanted[] = {
        {.role = VL_ROLE_LIVE_OUT, .bytes = 1000},
        {.role = VL_ROLE_TEMP, .bytes = 1},
        {.role = VL_ROLE_TEMP, .bytes = 3001, .space = VL_MEMORY_PINNED},
        {.role = VL_ROLE_LIVE_OUT, .bytes = 257, .space = VL_MEMORY_PINNED},
        {.role = VL_ROLE_TEMP, .bytes = 2048}};
    start_fixture();
    test_plan *plan = new_test_plan();
    for (size_t i = 0; i < VL_COUNT(wanted); i++)
        plan->allocations[add_allocation(plan, VL_ROLE_TEMP, 0)] = wanted[i];
    add_output(plan, ROOT, 0);
    const probe *log = add_probe_of_all(plan);
    vl_executable *executable = create_from(plan);
    for (int round = 0; round < 2; round++) {
        drop(run(executable, NO_ARGUMENTS));
        EXPECT(requests_made() == VL_COUNT(wanted), "a run made %zu requests for %zu buffers",
               requests_made(), VL_COUNT(wanted));
        for (size_t i = 0; i < VL_COUNT(wanted); i++) {
            const vl_request *got = &block_of_run(i)->request;
            EXPECT(got->bytes == (size_t)wanted[i].bytes, "request %zu was for %s, not %s", i,
                   size_text(got->bytes), size_text((uint64_t)wanted[i].bytes));
            EXPECT(got->kind == wanted[i].space, "request %zu was for the wrong memory space", i);
            EXPECT(got->device == 0 && got->stream == options.stream,
                   "request %zu was not for the run's device and stream", i);
            EXPECT(log->addresses[i] == block_of_run(i)->pointer,
                   "allocation %zu is not the block that was requested for it", i);
        }
    }
}

static void empty(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_allocation(plan, VL_ROLE_TEMP, 0);
    add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, 0));
    add_allocation(plan, VL_ROLE_THREAD_LOCAL, BLOCK);
    const probe *log = add_probe_of_all(plan);
    vl_result *result = run(create_from(plan), NO_ARGUMENTS);
    EXPECT(!requests_made(), "an empty or thread-local allocation cost a request");
    EXPECT(log->runs && !log->addresses[0] && !log->addresses[1] && !log->addresses[2] &&
               !output_at(result, ROOT).pointer,
           "an empty or thread-local allocation is not null");
    drop(result);
}

static void slice(void) {
    const int64_t far = (int64_t)(4 * VL_GIB) + 512;
    start_fixture();
    test_plan *plan = new_test_plan();
    add_allocation(plan, VL_ROLE_TEMP, far + BLOCK);
    add_parameter(plan, 0, BLOCK);
    const vl_slice slices[] = {{0, 0, 8}, {0, 3, 5}, {0, far, BLOCK}, {1, 1000, 24}};
    const probe *log = add_probe(plan, 0, EACH_OF(slices));
    const vl_argument given = borrowed(0, BLOCK, 0);
    drop(run(create_from(plan), &given, 1));
    for (size_t i = 0; i < VL_COUNT(slices); i++) {
        const char *base = slices[i].allocation ? given.block.pointer : block_of_run(0)->pointer;
        EXPECT(log->addresses[i] == base + slices[i].offset,
               "a slice at offset %lld lies %lld bytes into its allocation",
               (long long)slices[i].offset,
               (long long)((intptr_t)log->addresses[i] - (intptr_t)base));
    }
}

static void *context_in_thunk;

static void note_context(probe *unused) {
    (void)unused;
    context_in_thunk = current_context();
}

static void run_on_device(vl_executable *executable, probe *log, int device, int logical) {
    use_device(device);
    void *streams_context = use_device(devices_in_use - 1 - device);
    void *callers = current_context();
    options.stream = main_stream(device);
    options.has_logical_device = logical >= 0;
    options.logical_device = logical;
    log->fails_in = 0;
    vl_result *result = run(executable, NO_ARGUMENTS);
    EXPECT(current_context() == callers, "a run changed the caller's current device");
    EXPECT(context_in_thunk == streams_context, "a thunk ran with another device current");
    const int seen_device = block_of_run(0)->request.device,
              wanted = logical >= 0 ? logical : device;
    EXPECT(seen_device == wanted, "the allocator saw device %d, not the %s %d", seen_device,
           logical >= 0 ? "logical ordinal" : "stream's", wanted);
    drop(result);
    log->fails_in = EXECUTE;
    try_run(executable, NO_ARGUMENTS);
    EXPECT(current_context() == callers, "a failed run changed the caller's current device");
}

static void device(void) {
    start_fixture_on_two();
    test_plan *plan = new_test_plan();
    add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK));
    probe *log = add_probe(plan, 1, NULL, 0);
    log->also = note_context;
    vl_executable *executable = create_from(plan);
    for (int on = 0; on < devices_in_use; on++) {
        run_on_device(executable, log, on, -1);
        run_on_device(executable, log, on, 5);
        run_on_device(executable, log, on, 0);
    }
    need_both_devices();
}

const test_case buffer_cases[] = {
    {"exec.buffers.fresh", MUST, ALWAYS, fresh,
     "Each temp and live-out is one request in each run, in order, with its size, space and "
     "device."},
    {"exec.buffers.empty", MUST, ALWAYS, empty,
     "Empty and thread-local allocations are null, and cost no request."},
    {"exec.buffers.slice", MUST, ALWAYS, slice,
     "A slice's address is its allocation's plus its offset."},
    {"exec.buffers.device", MUST, ALWAYS, device,
     "The allocator sees the stream's device or the logical one, and the caller's stays current."},
    {0}};
