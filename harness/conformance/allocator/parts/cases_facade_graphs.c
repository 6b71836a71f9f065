/* The facade's graph pools, and blocks that cross into and out of them. */
#include "conformance/allocator/capturing.h"
#include "conformance/allocator/interleave.h"
#include "parts.h"

#define CHUNKS "chunk_size=2097152"

static uint64_t graph;

static vl_status prepare(uint64_t id) {
    return LIBRARY(vl_facade_prepare_graph)(facade, id, &part_error);
}
static vl_status remove_pool(uint64_t id) {
    return LIBRARY(vl_facade_remove_graph)(facade, id, &part_error);
}

static void begin_without_pool(void) {
    begin_capture(stream_at(0), CU_STREAM_CAPTURE_MODE_GLOBAL);
    EXPECT_OK(LIBRARY(vl_facade_graph_of)(stream_at(0), &graph, &part_error));
}

static void begin(void) {
    begin_without_pool();
    EXPECT_OK(prepare(graph));
}

static vl_allocation *on_stream(size_t bytes) { return allocate_at(DEVICE_0, bytes, stream_at(0)); }
static uint64_t held(void) { return resources_held().memory[0]; }

static uint64_t chunk_of(const vl_allocation *inside) {
    const vl_resource *holder = holder_of((uintptr_t)inside->pointer);
    EXPECT(holder, "a block's memory has gone back to CUDA");
    return holder->key;
}

static void origin(void) {
    start_facade(OPTIONS(CHUNKS));
    vl_allocation *older = on_stream(1000);
    const void *older_pointer = older->pointer;
    EXPECT(older->bytes >= 1000 && older->place.kind == VL_MEMORY_DEVICE &&
               older->place.device == 0,
           "a block does not carry its size and place");
    free_allocation(LIBRARY(vl_allocation_share)(older));
    vl_allocation *other = on_stream(1000);
    EXPECT(other->pointer != older_pointer, "a shared block went back before its last reference");
    begin();
    free_allocation(older);
    vl_allocation *captured = on_stream(1000);
    const void *captured_pointer = captured->pointer;
    EXPECT(captured_pointer != older_pointer,
           "a block freed during a capture went to the graph's pool");
    end_capture();
    free_allocation(captured);
    EXPECT(on_stream(1000)->pointer == older_pointer,
           "a block freed during a capture did not go back to its own pool");
    EXPECT(on_stream(1000)->pointer != captured_pointer,
           "a graph's block went to the ordinary pool");
}

static void releases_one_place(void) {
    if (is_simulated()) need_devices(2);
    const vl_place second = {VL_MEMORY_DEVICE, is_simulated()};
    start_facade(OPTIONS(CHUNKS, SMALL_HOST));
    begin();
    free_allocation(on_stream(1000));
    end_capture();
    free_allocation(on_stream(3 * VL_MIB));
    free_allocation(allocate_at(PINNED, 1000, NULL));
    if (second.device) free_allocation(allocate_at(second, 1000, NULL));
    expect_bytes(release_place(DEVICE_0), 3 * VL_MIB, "what release gives back of a device");
    expect_bytes(held(), 2 * VL_MIB, "after it, what the graph's pool holds");
    if (second.device)
        expect_bytes(release_place(second), 2 * VL_MIB, "what another device has left to release");
    expect_bytes(release_place(PINNED), 2 * VL_MIB, "what pinned memory has left to release");
}

static _Atomic int granted;

static void prepare_unwatched(void) {
    give_up_turn();
    granted += LIBRARY(vl_facade_prepare_graph)(facade, 7, NULL) == VL_OK;
    take_turn();
}

static void start_and_prepare(void) {
    granted = 0;
    set_operation(0);
    LIBRARY(vl_facade_remove_graph)(facade, 7, NULL);
    set_operation(ALLOCATE);
    prepare_unwatched();
}

static void expect_one_granted(void) {
    EXPECT(granted == 1, "%d threads prepared the same id", granted);
}

static void prepares(void) {
    start_facade(OPTIONS("allocator_strategy=naive_best_fit"));
    expect_status(prepare(7), VL_ERR_INVALID, "preparing under another strategy");
    start_facade(NULL);
    expect_status(remove_pool(7), VL_ERR_INVALID, "removing an unknown id");
    for (uint64_t nth = 1;; nth++) {
        arm((fault_plan){.during = ALLOCATE, .points = VL_ALL_POINTS, .nth = nth});
        const vl_status status = prepare(7);
        disarm();
        if (status == VL_OK) break;
        EXPECT(faults_fired(), "an id whose preparation had failed could not be prepared: %.300s",
               part_error.message);
        expect_status(remove_pool(7), VL_ERR_INVALID, "removing an id whose preparation failed");
    }
    expect_status(prepare(7), VL_ERR_INVALID, "preparing an id twice");
    EXPECT_OK(remove_pool(7));
    expect_status(remove_pool(7), VL_ERR_INVALID, "removing an id twice");
    interleave(start_and_prepare, prepare_unwatched, expect_one_granted);
}

static vl_allocation *from_other_thread;
static void allocate_elsewhere(void) { from_other_thread = allocate_at(DEVICE_0, 1000, NULL); }

static void routes(void) {
    start_facade(OPTIONS(CHUNKS));
    const uint64_t ordinary = chunk_of(on_stream(1000)),
                   of_default_stream = chunk_of(allocate_at(DEVICE_0, 1000, NULL));
    begin_without_pool();
    expect_status(try_allocate(DEVICE_0, 1000, stream_at(0), NULL), VL_ERR_STATE,
                  "a request in a capture with no pool");
    free_allocation(on_stream(0));
    EXPECT_OK(prepare(graph));
    const uint64_t first = chunk_of(on_stream(1000));
    EXPECT(first != ordinary, "a request in a capture came from the ordinary pool");
    on_another_thread(allocate_elsewhere);
    EXPECT(chunk_of(from_other_thread) == of_default_stream,
           "a thread that was not capturing did not get its ordinary pool");
    end_capture();
    EXPECT(chunk_of(on_stream(1000)) == ordinary,
           "after the capture, a request did not come from the ordinary pool");
    begin();
    EXPECT(chunk_of(on_stream(1000)) != first, "two graphs share a pool");
    end_capture();
}

static void keeps_chunks(void) {
    static const char *const triggers[] = {"free_idle_chunk=true", "free_when_no_cache_hit=true",
                                           "use_virtual_memory_auto_growth=true"};
    for (size_t i = 0; i < VL_COUNT(triggers); i++) {
        start_facade(OPTIONS(triggers[i], "gpu_allocator_retry_time=0"));
        set_activity("%s", triggers[i]);
        begin();
        vl_allocation *first = on_stream(VL_MIB);
        block baked = {
            .request.stream = stream_at(0), .address = (uintptr_t)first->pointer, .bytes = VL_MIB};
        EXPECT(!calls.made[VL_POINT_ALLOC_VMM], "a graph's pool grew by mapping");
        write_on_stream(&baked);
        read_now(&baked, stream_at(0));
        free_allocation(first);
        vl_allocation *again = on_stream(VL_MIB);
        EXPECT(!calls_made(VL_ALLOC_POINTS), "a graph's pool did not reuse its freed block");
        free_allocation(again);
        free_allocation(on_stream(3 * VL_MIB));
        expect_status(try_allocate(DEVICE_0, CARD_BYTES, stream_at(0), NULL), VL_ERR_OOM,
                      "a request for the whole card");
        CUgraphExec executable = end_capture();
        release_place(DEVICE_0);
        try_allocate(DEVICE_0, CARD_BYTES, NULL, NULL);
        expect_bytes(held(), 4 * VL_MIB,
                     "after frees, growth, release and out-of-memory, what a graph's pool holds");
        replay(executable);
    }
}

static void lifetime(void) {
    start_facade(OPTIONS(CHUNKS));
    begin();
    vl_allocation *first = on_stream(1000), *second = on_stream(3 * VL_MIB);
    end_capture();
    EXPECT_OK(remove_pool(graph));
    expect_status(prepare(graph), VL_OK, "preparing an id that was just removed");
    expect_bytes(held(), 5 * VL_MIB, "with two blocks live, what a removed pool holds");
    free_allocation(first);
    block survivor = {.address = (uintptr_t)second->pointer, .bytes = second->bytes};
    fill_ends(&survivor);
    expect_intact(&survivor);
    free_allocation(second);
    expect_bytes(held(), 0, "after its last free, what a removed pool holds");
}

const test_case facade_graph_cases[] = {
    {"facade.block.origin", MUST, ALWAYS, origin,
     "A block knows its size and place, and at its last reference returns to the allocator that "
     "made it."},
    {"facade.release", MUST, ALWAYS, releases_one_place,
     "Release acts on one place's ordinary allocator, and returns the bytes freed."},
    {"facade.graph.prepare", MUST, ALWAYS, prepares,
     "Preparing needs auto_growth and an unused id, removing a known one, and a failure leaves no "
     "entry."},
    {"facade.graph.route", MUST, ALWAYS, routes,
     "Requests in a capture come from that graph's pool, or are STATE; all others use the ordinary "
     "pools."},
    {"facade.graph.keeps_chunks", MUST, ALWAYS, keeps_chunks,
     "A graph's pool reuses its blocks, never maps, and gives back no chunk before it is removed."},
    {"facade.graph.lifetime", MUST, ALWAYS, lifetime,
     "Blocks outlive their pool's removal, its chunks go with the last of them, and its id is free "
     "at once."},
    {0}};
