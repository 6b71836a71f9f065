/* The facade's options, places and life. */
#include "conformance/allocator/capturing.h"
#include "conformance/allocator/interleave.h"
#include "parts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM "use_system_allocator=true"

static void strict_options(void) {
    static const char *const bad[][2] = {{"allocator_strategy", "best"},
                                         {"use_system_allocator", "maybe"},
                                         {"use_virtual_memory_auto_growth", "2"},
                                         {"use_stream_safe_cuda_allocator", "truer"},
                                         {"gpu_allocator_retry_time", "10s"},
                                         {"gpu_allocator_retry_time", "4294967296"},
                                         {"gpu_memory_limit_mb", "8G"},
                                         {"gpu_memory_limit_mb", "-1"},
                                         {"gpu_memory_limit_mb", "17592186044417"},
                                         {"chunk_size", "18446744073709551616"},
                                         {"free_idle_chunk", "-"},
                                         {"free_when_no_cache_hit", "nope"},
                                         {"fraction_of_gpu_memory_to_use", "1.01"},
                                         {"fraction_of_gpu_memory_to_use", "nan"},
                                         {"initial_gpu_memory_in_mb", "1e3"},
                                         {"reallocate_gpu_memory_in_mb", "1.5"},
                                         {"fraction_of_cpu_memory_to_use", "-0.1"},
                                         {"initial_cpu_memory_in_mb", "0x10"},
                                         {"fraction_of_cuda_pinned_memory_to_use", "50%"},
                                         {"init_allocated_mem", "0xEF"}};
    start_cuda();
    for (size_t i = 0; i < 2 * VL_COUNT(bad); i++) {
        const char *name = bad[i / 2][0], *value = bad[i / 2][1];
        const char *setting = text_of("%s=%s", name, value), *variable = text_of("FLAGS_%s", name);
        if (i % 2) setenv(variable, value, 1);
        const vl_status status =
            try_start_facade((vl_facade_config){.options = i % 2 ? NULL : OPTIONS(setting)});
        unsetenv(variable);
        expect_status(status, VL_ERR_INVALID, setting);
        expect_mention(&part_error, name);
    }
    expect_status(try_start_facade((vl_facade_config){.options = OPTIONS("chunk_sise=1")}),
                  VL_ERR_INVALID, "an unknown option");
    expect_mention(&part_error, "chunk_sise");

    setenv("FLAGS_chunk_size", " 4096\r\n", 1);
    setenv("FLAGS_use_system_allocator", "True", 1);
    start_facade(OPTIONS("use_system_allocator = false"));
    setenv("FLAGS_chunk_size", "8192", 1);
    allocate_at(DEVICE_0, 1, NULL);
    expect_bytes(reserved_at(DEVICE_0), 4096,
                 "a chunk, with FLAGS_chunk_size 4096 at creation and changed since,");
}

static vl_allocation *on_other_thread;
static void allocate_on_device(void) { on_other_thread = allocate_at(DEVICE_0, 1000, NULL); }

static void routes_by_strategy(void) {
    static const struct {
        const char *option;
        uint64_t after_one_thread, after_two;
    } strategies[] = {{"allocator_strategy=auto_growth", 1024, 2048},
                      {"allocator_strategy=naive_best_fit", 4 * VL_MIB, 4 * VL_MIB},
                      {"allocator_strategy=thread_local", 4 * VL_MIB, 8 * VL_MIB}};
    for (size_t i = 0; i < VL_COUNT(strategies); i++) {
        start_facade(OPTIONS(strategies[i].option, "initial_gpu_memory_in_mb=4", SMALL_HOST));
        set_activity("%s", strategies[i].option);
        vl_allocation *first = allocate_at(DEVICE_0, 1000, NULL);
        expect_bytes(resources_held().memory[0], strategies[i].after_one_thread,
                     "the device memory taken for 1000 bytes");
        on_another_thread(allocate_on_device);
        expect_bytes(resources_held().memory[0], strategies[i].after_two,
                     "the device memory taken for two threads");
        free_allocation(first);
        free_allocation(on_other_thread);
        free_allocation(allocate_at(PINNED, 1000, NULL));
        expect_bytes(pinned_bytes(), 2 * VL_MIB, "the pinned chunk");
        free_allocation(allocate_at(HOST, 1000, NULL));
        expect_bytes(reserved_at(HOST), 32 * VL_MIB, "the host chunk");
    }
}

static void expect_not_found(vl_place place, const char *name) {
    for (size_t bytes = 0; bytes <= 1; bytes++) {
        expect_status(try_allocate(place, bytes, NULL, NULL), VL_ERR_NOT_FOUND,
                      text_of("%s on %s", size_text(bytes), name));
        expect_mention(&part_error, name);
    }
}

static void with_no_gpu(const void *unused) {
    (void)unused;
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    expect_status(try_start_facade((vl_facade_config){.options = OPTIONS(SMALL_HOST)}), VL_OK,
                  "with no GPU, creating the facade");
    memset(allocate_at(HOST, 1000, NULL)->pointer, 1, 1000);
    expect_not_found(DEVICE_0, "device 0");
    expect_not_found(PINNED, "pinned");
}

static void unknown_place(void) {
    run_isolated(with_no_gpu, NULL);
    start_facade(NULL);
    expect_not_found((vl_place){VL_MEMORY_DEVICE, device_count()},
                     text_of("device %d", device_count()));
    expect_not_found((vl_place){VL_MEMORY_DEVICE, -1}, "device -1");
}

static void zero(void) {
    const vl_place places[] = {DEVICE_0, PINNED, HOST};
    start_facade(NULL);
    trace_cuda_calls(VL_ALL_POINTS & ~VL_ONLY(HEAP));
    for (size_t i = 0; i < VL_COUNT(places); i++) {
        vl_allocator view;
        vl_allocation *empty = allocate_at(places[i], 0, NULL);
        EXPECT(!empty->pointer && !empty->bytes, "zero bytes gave %s at %p",
               size_text(empty->bytes), empty->pointer);
        EXPECT(empty->place.kind == places[i].kind, "an empty block forgot its place");
        free_allocation(empty);
        EXPECT_OK(LIBRARY(vl_facade_allocator)(facade, places[i], &view, &part_error));
        use_instance(view);
        EXPECT(!allocate_block(0)->address && !fixture.last.block.bytes,
               "a place's own allocator gave a block for zero bytes");
        free_all_blocks();
        expect_cuda_calls("", "zero bytes");
    }
}

static void system_allocator(void) {
    uint64_t id = 0;
    void *stream = stream_at(0);
    start_facade(OPTIONS(SYSTEM, "gpu_allocator_retry_time=50"));
    trace_cuda_calls(VL_ALLOC_POINTS | VL_ONLY(HOST_ALLOC) | GIVE_BACK_POINTS);
    free_allocation(allocate_at(DEVICE_0, 1000, NULL));
    free_allocation(allocate_at(PINNED, 1000, NULL));
    free_allocation(allocate_at(HOST, 1000, NULL));
    expect_cuda_calls("alloc.device free.device host.alloc host.free",
                      "a request and a free at each place");
    expect_bytes(reserved_at(HOST), 0, "after its free, what the host place holds");
    fail_all(VL_ALLOC_POINTS, 0);
    expect_status(try_allocate(DEVICE_0, 1000, NULL, NULL), VL_ERR_OOM, "a refused request");
    disarm();
    expect_cuda_calls("alloc.device", "a refused request");
    the_outcome->activity[0] = '\0';
    begin_capture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    EXPECT_OK(LIBRARY(vl_facade_graph_of)(stream, &id, &part_error));
    EXPECT_OK(LIBRARY(vl_facade_prepare_graph)(facade, id, &part_error));
    free_allocation(allocate_at(DEVICE_0, 1000, stream));
    expect_cuda_calls("alloc.device", "a request and a free in a capture");
    end_capture();
}

static uint64_t milliseconds_to_refuse(vl_place place, uint64_t bytes) {
    const uint64_t start = vl_now_ns();
    expect_status(try_allocate(place, bytes, NULL, NULL), VL_ERR_OOM, "a refused request");
    return (vl_now_ns() - start) / 1000000;
}

static void *free_when_waited_for(void *allocation) {
    use_device(0);
    while (!is_asleep(getpid())) usleep(1000);
    LIBRARY(vl_allocation_free)(allocation, NULL);
    return NULL;
}

static void stack_order(void) {
    enum { SHORT_MS = 50, LONG_MS = 2500 };
    start_facade(OPTIONS("gpu_allocator_retry_time=50", "gpu_memory_limit_mb=8"));
    vl_allocation *large = allocate_at(DEVICE_0, 6 * VL_MIB, NULL);
    EXPECT(milliseconds_to_refuse(DEVICE_0, 6 * VL_MIB) >= SHORT_MS,
           "a device's request did not wait at the limit");
    free_allocation(large);

    /* Only a retry above the pools, above the limit, gives one stream what another frees. */
    start_facade(OPTIONS("gpu_allocator_retry_time=2500", "gpu_memory_limit_mb=8", SMALL_HOST));
    const pthread_t thread =
        start_thread(free_when_waited_for, allocate_at(DEVICE_0, 6 * VL_MIB, stream_at(0)));
    allocate_at(DEVICE_0, 6 * VL_MIB, stream_at(1));
    pthread_join(thread, NULL);
    fail_all(VL_ONLY(HOST_ALLOC), 0);
    EXPECT(milliseconds_to_refuse(PINNED, 1000) < LONG_MS, "a pinned request waited for memory");
}

static void lazy(void) {
    static const char *const settings[] = {
        "allocator_strategy=auto_growth", "allocator_strategy=naive_best_fit",
        "allocator_strategy=thread_local", "use_virtual_memory_auto_growth=true"};
    for (size_t i = 0; i < VL_COUNT(settings); i++) {
        start_facade(OPTIONS(settings[i]));
        const held_resources held = resources_held(), records = {.heap_count = held.heap_count,
                                                                 .heap_bytes = held.heap_bytes};
        EXPECT(!excess_text(&held, &records), "with %s, creation took %s", settings[i],
               excess_text(&held, &records));
    }
}

static void plugs_need_threads(void) {
    vl_facade_plug plug = {DEVICE_0, use_counting_source(), 0};
    const vl_facade_config config = {.plugs = &plug, .plug_count = 1};
    start_cuda();
    source.ops.capabilities = 0;
    for (plug.for_graphs = 1; plug.for_graphs >= 0; plug.for_graphs--)
        expect_status(try_start_facade(config), VL_ERR_INVALID,
                      plug.for_graphs ? "a graph's allocator without threads"
                                      : "a place's allocator without threads");
    plug.for_graphs = 0;
    source.ops.capabilities = VL_CAP_THREADS;
    expect_status(try_start_facade(config), VL_OK, "a place's allocator with threads");
    free_allocation(allocate_at(DEVICE_0, 1000, NULL));
    expect_source_calls("+1000 -1000", "a request and a free at a plugged place");
}

static vl_facade *instances[2];

static void get_instance(vl_facade **into) {
    give_up_turn();
    EXPECT_OK(LIBRARY(vl_facade_instance)(into, &part_error));
    take_turn();
}

static void get_first(void) {
    set_operation(ALLOCATE), get_instance(&instances[0]), set_operation(0);
}
static void get_second(void) { get_instance(&instances[1]); }
static void expect_one(void) {
    EXPECT(instances[0] == instances[1], "two threads were given different facades");
}

static void race_for_instance(const void *unused) {
    (void)unused;
    setenv("FLAGS_use_virtual_memory_auto_growth", "true", 1); /* so that creation calls CUDA */
    interleave(get_first, get_second, expect_one);
}

static void use_late(void) {
    set_activity("in an exit handler");
    get_instance(&facade);
    free_allocation(allocate_at(DEVICE_0, 0, NULL));
    free_allocation(allocate_at(HOST, 1000, NULL));
    try_allocate(DEVICE_0, 1000, NULL, NULL); /* which CUDA may refuse by now */
}

static void exit_and_use_instance(const void *unused) {
    (void)unused;
    setenv("FLAGS_use_system_allocator", "true", 1);
    load_subject();
    atexit(use_late);
    get_instance(&facade);
    free_allocation(allocate_at(DEVICE_0, 1000, NULL));
}

static void instance(void) {
    run_isolated(race_for_instance, NULL);
    const int status = run_in_child(exit_and_use_instance, NULL);
    EXPECT(status == 0, "the process %s", ending_text(status));
}

const test_case facade_cases[] = {
    {"facade.options.strict", MUST, ALWAYS, strict_options,
     "Options are read once, and a bad one is INVALID and is named."},
    {"facade.route.strategy", MUST, ALWAYS, routes_by_strategy,
     "The strategy chooses each device's allocator; the host and pinned memory always have an "
     "arena."},
    {"facade.route.unknown_place", MUST, ALWAYS, unknown_place,
     "A place that does not exist is NOT_FOUND and is named; with no GPU, the host still works."},
    {"facade.route.zero", MUST, ALWAYS, zero,
     "Zero bytes gives a null block that knows its place, with no CUDA call."},
    {"facade.route.system", MUST, ALWAYS, system_allocator,
     "With use_system_allocator, nothing is cached or retried, but graph pools still come first."},
    {"facade.stack.order", MUST, ALWAYS, stack_order,
     "A device has retry, stream-safe pools, strategy and limit, in that order; other places have "
     "no retry."},
    {"facade.lazy", MUST, ALWAYS, lazy, "Creation takes no device or pinned memory."},
    {"facade.thread_safe", MUST, ALWAYS, plugs_need_threads,
     "A plugged allocator that does not declare threads makes creation INVALID."},
    {"facade.instance", MUST, ALWAYS, instance,
     "The process's facade is built once, even in a race, and outlives exit handlers."},
    {0}};
