#include "fixture.h"

#include <string.h>

static void expect_nothing_held(const char *when) {
    const held_resources held = resources_held();
    CHECK_NO_EXCESS(&held, &(held_resources){0}, "%s, it still holds %s", when, excess);
}

static void stream(void) {
    void *found = &found;
    begin_with_fallback();
    DO(current_stream, 0, &found);
    EXPECT(!found, "the current stream is %p, not the default one", found);
}

static void host(void) {
    vl_tensor_block block = {0};
    begin_with_fallback();
    for (size_t alignment = 64; alignment <= 4096; alignment *= 2) {
        vl_tensor_block blocks[3];
        for (size_t i = 0; i < VL_COUNT(blocks); i++) {
            DO(allocate, HOST, 1000 + i, alignment, &blocks[i]);
            EXPECT(blocks[i].pointer && (uintptr_t)blocks[i].pointer % alignment == 0,
                   "%p is not aligned to %zu", blocks[i].pointer, alignment);
            memset(blocks[i].pointer, 0x5a, 1000 + i);
        }
        for (size_t i = 0; i < VL_COUNT(blocks); i++) DO(deallocate, &blocks[i]);
    }
    for (size_t below = 0; below <= 4096; below += 63)
        GIVES(VL_ERR_OOM, allocate, HOST, SIZE_MAX - below, 4096, &block);
    for (uint64_t nth = 1;; nth++) {
        arm((fault_plan){
            .during = ALLOCATE, .points = VL_ONLY(HEAP), .nth = nth, .then_points = VL_ONLY(HEAP)});
        const vl_status status = TRY(allocate, HOST, 1000, 64, &block);
        disarm();
        EXPECT(status == VL_ERR_OOM || (status == VL_OK && block.pointer), "it gave %s and %p",
               vl_status_name(status), block.pointer);
        if (status == VL_OK) DO(deallocate, &block);
        if (!faults_fired()) break;
    }
    ops.destroy(self);
    expect_nothing_held("with every block freed and the dispatcher destroyed");
}

static void device(void) {
    static const size_t bad_alignments[] = {0, 3, 512};
    const int last = is_simulated();
    vl_tensor_block block = {0};
    if (last) need_devices(2);
    begin_with_fallback();
    for (size_t i = 0; i < VL_COUNT(bad_alignments); i++)
        GIVES(VL_ERR_INVALID, allocate, last, 1000, bad_alignments[i], &block);
    EXPECT(!cuda_calls(VL_ALLOC_POINTS), "a request with a bad alignment reached CUDA");
    DO(allocate, last, 1000, 256, &block);
    const vl_resource *holder = holder_of((uintptr_t)block.pointer);
    EXPECT(cuda_calls(VL_ALLOC_POINTS) == 1 && holder && holder->kind == VL_KIND_DEVICE &&
               holder->bytes == 1000,
           "the block is not one cudaMalloc of its size");
    EXPECT(holder->device == last, "the block is on device %d, not device %d", holder->device,
           last);
    DO(deallocate, &block);
    EXPECT(cuda_calls(ANY_FREE) == 1 && !resources_held().count[VL_KIND_DEVICE],
           "the free is not one cudaFree of the block");
    fail_all(VL_ALLOC_POINTS, 0);
    GIVES(VL_ERR_OOM, allocate, last, 1000, 256, &block);
}

static void *cached_by_main;

static void ask_as_another_thread(void) {
    void *own = workspace(0, 1);
    EXPECT(own != cached_by_main, "one thread was given the workspace that another had cached");
    DO(free_workspace, 0, own);
}

static void round_up(void) {
    static const size_t sizes[][2] = {{0, 4096}, {1, 4096}, {4096, 4096}, {4097, 8192}};
    void *pointer = NULL;
    if (is_simulated()) need_devices(2);
    begin_with_fallback();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        char *on_host = workspace(HOST, sizes[i][0]);
        const vl_resource *holder = holder_of((uintptr_t)(pointer = workspace(0, sizes[i][0])));
        EXPECT(holder && holder->bytes == sizes[i][1],
               "a workspace of %s should take %s, but took %s", size_text(sizes[i][0]),
               size_text(sizes[i][1]), size_text(holder ? holder->bytes : 0));
        EXPECT(((uintptr_t)pointer | (uintptr_t)on_host) % 64 == 0,
               "a workspace is not aligned to 64 bytes");
        memset(on_host, 0x5a, sizes[i][1]);
    }
    DO(free_workspace, 0, cached_by_main = pointer);
    run_on_thread(ask_as_another_thread);
    EXPECT(workspace(HOST, 1) != pointer && (!is_simulated() || workspace(1, 1) != pointer),
           "one device's cached workspace was given to another");
    for (int place = HOST; place <= 0; place++) {
        GIVES(VL_ERR_OOM, allocate_workspace, place, SIZE_MAX, &pointer);
        GIVES(VL_ERR_OOM, allocate_workspace, place, SIZE_MAX - 4094, &pointer);
    }
}

/* Caches 4, 8 and 16 KiB, freed in an order that favours no policy. */
static void cache_three(void *blocks[3]) {
    begin_with_fallback();
    for (size_t i = 0; i < 3; i++) blocks[i] = workspace(0, 4 * VL_KIB << i);
    for (size_t i = 0; i < 3; i++) DO(free_workspace, 0, blocks[(i + 2) % 3]);
    clear_timeline();
}

static void reuse(void) {
    void *blocks[3];
    cache_three(blocks);
    EXPECT(workspace(0, 5000) == blocks[1],
           "of 4, 8 and 16 KiB cached, 5000 bytes did not get the 8");
    EXPECT(workspace(0, 5000) == blocks[2],
           "of 4 and 16 KiB cached, 5000 bytes did not get the 16");
    EXPECT(workspace(0, 1) == blocks[0], "a cached block was not reused whole");
    EXPECT(!cuda_calls(VL_ALLOC_POINTS | ANY_FREE), "reusing a workspace called %s",
           call_text(&cuda_call(VL_ALLOC_POINTS | ANY_FREE, 0)->event));
}

/* As "F" for each free and "A" for each allocation. */
static const char *memory_calls(void) {
    const char *text = "";
    for (size_t i = 0; i < cuda_calls(VL_ALLOC_POINTS | ANY_FREE); i++)
        text = text_of("%s%c", text,
                       vl_point_in(cuda_call(VL_ALLOC_POINTS | ANY_FREE, i)->event.point, ANY_FREE)
                           ? 'F'
                           : 'A');
    return text;
}

static void replace(void) {
    void *blocks[3];
    cache_three(blocks);
    void *larger = workspace(0, 20 * VL_KIB);
    EXPECT(!strcmp(memory_calls(), "FA") &&
               cuda_call(ANY_FREE, 0)->event.handle == (uintptr_t)blocks[2],
           "a miss should free the largest cached block and then allocate, but its calls were %s "
           "(F is a free)",
           memory_calls());
    DO(free_workspace, 0, larger);
    clear_timeline();
    arm((fault_plan){.during = ALLOCATE, .points = VL_ALLOC_POINTS, .nth = 1});
    workspace(0, 40 * VL_KIB);
    EXPECT(!strcmp(memory_calls(), "FAFFA"),
           "on OOM the rest of the cache should go and the request be tried again, but its calls "
           "were %s (F is a free)",
           memory_calls());
}

static void bad_free(void) {
    char unknown = 0;
    begin_with_fallback();
    for (int place = HOST; place <= 0; place++) {
        DO(free_workspace, place, NULL);
        GIVES(VL_ERR_INVALID, free_workspace, place, &unknown);
        char *first = workspace(place, 100);
        GIVES(VL_ERR_INVALID, free_workspace, place, first + 64);
        DO(free_workspace, place, first);
        GIVES(VL_ERR_INVALID, free_workspace, place, first);
        DO(free_workspace, place, NULL);
        void *one = workspace(place, 100), *other = workspace(place, 100);
        EXPECT(one != other, "after a second free, one workspace was handed out twice");
        DO(free_workspace, place, one);
        DO(free_workspace, place, other);
    }
    ops.destroy(self);
    expect_nothing_held("after bad frees and destroy");
}

static char *outlives_thread[2];

static void leave_one_live_and_one_cached(void) {
    for (int place = HOST; place <= 0; place++) {
        outlives_thread[place + 1] = workspace(place, 4096);
        void *cached = workspace(place, 8192);
        DO(free_workspace, place, cached);
    }
}

static void thread_exit(void) {
    char pattern[4096] = "outlives", found[4096] = "";
    begin_with_fallback();
    run_on_thread(leave_one_live_and_one_cached);
    const uint64_t address = (uintptr_t)outlives_thread[1];
    EXPECT(holder_of(address) && !copy_to_device(address, pattern, sizeof pattern) &&
               !copy_from_device(found, address, sizeof found) && !strcmp(found, pattern),
           "a live workspace was freed when its thread ended");
    EXPECT(resources_held().count[VL_KIND_DEVICE] == 1,
           "a thread's cached workspace was kept after it had ended");
    memset(outlives_thread[0], 0x5a, 4096);
    for (int place = HOST; place <= 0; place++)
        DO(free_workspace, place, outlives_thread[place + 1]);
    EXPECT(!resources_held().count[VL_KIND_DEVICE],
           "the workspace of a thread that has ended was cached, for nobody");
    ops.destroy(self);
    expect_nothing_held("after destroy");
}

const test_case fallback_cases[] = {
    {"dispatch.fallback.stream", MUST, ALWAYS, stream,
     "With no adapter, the current stream is the default one."},
    {"dispatch.fallback.host", MUST, ALWAYS, host,
     "With no adapter, host data is aligned as asked, and a failure is OOM."},
    {"dispatch.fallback.device", MUST, ALWAYS, device,
     "With no adapter, device data is one cudaMalloc and one cudaFree; the alignment must divide "
     "256."},
    {"dispatch.pool.round", MUST, ALWAYS, round_up,
     "Workspace comes in whole 4096-byte pages, from a pool for each thread and device."},
    {"dispatch.pool.reuse", MUST, ALWAYS, reuse,
     "The smallest cached workspace that fits is reused whole, with no CUDA call."},
    {"dispatch.pool.replace", MUST, ALWAYS, replace,
     "A miss frees the largest cached workspace first, and on OOM the rest."},
    {"dispatch.pool.bad_free", MUST, ALWAYS, bad_free,
     "An unknown or repeated free of workspace is INVALID, and null is ignored."},
    {"dispatch.pool.thread_exit", MUST, ALWAYS, thread_exit,
     "A thread's end returns its cached workspace; its live ones stay, and any thread may free "
     "them."},
    {0}};
