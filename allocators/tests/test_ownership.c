/* Threads use each allocator at once, on a card that fills up and with records that fail. The model
 * is who owns which bytes; the run around this test adds races between streams, and leaks. */
#include "base/util.h"
#include "core/tests/testing.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <vramlab/aligned.h>
#include <vramlab/arena.h>
#include <vramlab/auto_growth.h>
#include <vramlab/control.h>
#include <vramlab/direct.h>
#include <vramlab/facade.h>
#include <vramlab/retry.h>
#include <vramlab/stream_safe.h>
#include <vramlab/thread_local.h>
#include <vramlab/virtual_memory.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SMALL_ARENAS "initial_gpu_memory_in_mb=4", "reallocate_gpu_memory_in_mb=2"
/* CMocka's own assertions work on the main thread only. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : (print_error("line %d: %s\n", __LINE__, #condition), abort()))
enum { THREADS = 4, SLOTS = 40, STEPS = 300, ONE_FAILURE_IN = 40 };

typedef struct owned {
    vl_request request;
    vl_block block;
} owned;

static struct {
    pthread_mutex_t lock;
    owned slots[SLOTS]; /* any thread may take a block from here */
    vl_allocator subject;
    vl_memory_kind kind;
    cudaStream_t streams[THREADS];
    _Atomic long records, granted;
} model = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local uint64_t failure_seed; /* 0 while records may not fail */

static void *new_record(void *context, size_t bytes) {
    if (failure_seed && vl_random(&failure_seed) % ONE_FAILURE_IN == 0) return context;
    model.records++;
    return malloc(bytes);
}

static void free_record(void *context, void *record) {
    (void)context;
    model.records--;
    free(record);
}

static const vl_host_allocator heap = {new_record, free_record, NULL};

static bool declares(unsigned capability) { return model.subject.ops->capabilities & capability; }

static owned exchange(size_t index, owned mine) {
    const uintptr_t start = (uintptr_t)mine.block.pointer;
    pthread_mutex_lock(&model.lock);
    for (const owned *other = model.slots; start && other < model.slots + SLOTS; other++)
        REQUIRE(start >= (uintptr_t)other->block.pointer + other->block.bytes ||
                (uintptr_t)other->block.pointer >= start + mine.block.bytes);
    const owned before = model.slots[index];
    model.slots[index] = mine;
    pthread_mutex_unlock(&model.lock);
    return before;
}

static void use_on(void *stream, const owned *used) {
    const vl_range all = {used->block.pointer, used->block.bytes, true};
    REQUIRE(vl_queue_work(stream, &all, 1, NULL) == VL_OK);
}

static void take(owned *made, void *stream, uint64_t *seed) {
    *made = (owned){.request = {.bytes = 1 + vl_random(seed) % (2U << vl_random(seed) % 25),
                                .stream = stream,
                                .kind = model.kind}};
    const vl_status status = vl_allocate(model.subject, &made->request, &made->block, NULL);
    REQUIRE(status == VL_OK || status == VL_ERR_OOM);
    if (status != VL_OK) return;
    REQUIRE(made->block.bytes >= made->request.bytes && (uintptr_t)made->block.pointer % 256 == 0);
    model.granted++;
    if (declares(VL_CAP_STREAMS)) use_on(stream, made);
}

/* Nothing but the allocator orders the block's next user after `stream`. */
static void use_elsewhere(const owned *used, void *stream) {
    cudaEvent_t ready = NULL;
    if (vl_record(model.subject, &used->request, &used->block, stream, NULL) != VL_OK) return;
    REQUIRE(!cudaEventCreate(&ready) && !cudaEventRecord(ready, used->request.stream) &&
            !cudaStreamWaitEvent(stream, ready, 0) && !cudaEventDestroy(ready));
    use_on(stream, used);
}

static void *work(void *argument) {
    uint64_t seed = (uintptr_t)argument;
    void *stream = model.streams[seed % THREADS];
    failure_seed = vl_mix(seed);
    for (int step = 1; step <= STEPS; step++) {
        owned mine;
        take(&mine, stream, &seed);
        mine = exchange(vl_random(&seed) % SLOTS, mine);
        if (mine.block.pointer && declares(VL_CAP_RECORD) && step % 3 == 0)
            use_elsewhere(&mine, stream);
        const vl_status status = vl_deallocate(model.subject, &mine.request, &mine.block, NULL);
        REQUIRE(status == VL_OK);
        if (step % 101 == 0) vl_release(model.subject, NULL, NULL);
    }
    return NULL;
}

static void hold_to_model(vl_allocator subject, vl_memory_kind kind) {
    static uintptr_t seeds;
    pthread_t threads[THREADS];
    vl_allocator_stats stats = {0};
    uint64_t in_use = 0;
    model.subject = subject;
    model.kind = kind;
    model.granted = 0;
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, (void *)++seeds), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_true(model.granted > THREADS * STEPS / 2);
    if (declares(VL_CAP_STATS)) subject.ops->stats(subject.self, 0, &stats);
    for (size_t i = 0; i < SLOTS; i++) {
        const owned left = exchange(i, (owned){0});
        in_use += left.block.bytes;
        assert_int_equal(vl_deallocate(subject, &left.request, &left.block, NULL), VL_OK);
    }
    if (declares(VL_CAP_STATS)) assert_int_equal(stats.in_use_bytes, in_use);
}

static vl_allocator made_of(const vl_allocator_ops *ops, const char *const *options) {
    vl_allocator made;
    assert_int_equal(vl_allocator_create(ops,
                                         &(vl_allocator_config){.options = options, .host = heap},
                                         &made, NULL),
                     VL_OK);
    return made;
}

static void try_alone(const vl_allocator_ops *ops, const char *const *options,
                      vl_memory_kind kind) {
    vl_allocator subject = made_of(ops, options);
    hold_to_model(subject, kind);
    vl_allocator_destroy(&subject);
    assert_int_equal(model.records, 0);
}

TEST(strategies_keep_blocks_apart) {
    try_alone(vl_direct_ops(), NULL, VL_MEMORY_DEVICE);
    try_alone(vl_auto_growth_ops(), OPTIONS("chunk_size=1000000"), VL_MEMORY_DEVICE);
    try_alone(vl_virtual_memory_ops(), NULL, VL_MEMORY_DEVICE);
    try_alone(vl_arena_ops(), NULL, VL_MEMORY_DEVICE);
    try_alone(vl_thread_local_ops(), OPTIONS(SMALL_ARENAS), VL_MEMORY_DEVICE);
    try_alone(vl_stream_safe_ops(), OPTIONS("chunk_size=1000000"), VL_MEMORY_DEVICE);
    try_alone(vl_pinned_arena_ops(), NULL, VL_MEMORY_PINNED);
    try_alone(vl_host_arena_ops(), OPTIONS("initial_cpu_memory_in_mb=8"), VL_MEMORY_HOST);
}

TEST(decorators_keep_what_their_source_promises) {
    vl_allocator pools = made_of(vl_stream_safe_ops(), NULL), aligned, retry;
    assert_int_equal(vl_aligned_create(&(vl_allocator_config){.host = heap, .source = pools}, 4096,
                                       &aligned, NULL),
                     VL_OK);
    assert_int_equal(
        vl_retry_create(&(vl_allocator_config){.host = heap, .source = aligned}, 1, &retry, NULL),
        VL_OK);
    assert_true(retry.ops->capabilities & VL_CAP_RECORD);
    hold_to_model(retry, VL_MEMORY_DEVICE);
    vl_allocator_destroy(&retry);
    vl_allocator_destroy(&aligned);
    vl_allocator_destroy(&pools);
    assert_int_equal(model.records, 0);
}

TEST(the_facade_keeps_blocks_apart_under_each_option) {
    static const char *const settings[] = {"gpu_memory_limit_mb=48",
                                           "use_virtual_memory_auto_growth=true",
                                           "use_system_allocator=true",
                                           "use_stream_safe_cuda_allocator=false",
                                           "allocator_strategy=naive_best_fit",
                                           "allocator_strategy=thread_local"};
    for (size_t i = 0; i < VL_COUNT(settings); i++) {
        const vl_facade_config config = {
            .options = OPTIONS(settings[i], SMALL_ARENAS, "gpu_allocator_retry_time=1"),
            .host = heap};
        vl_facade *facade = NULL;
        vl_allocator view;
        assert_int_equal(vl_facade_create(&config, &facade, NULL), VL_OK);
        assert_int_equal(vl_facade_allocator(facade, (vl_place){VL_MEMORY_DEVICE, 0}, &view, NULL),
                         VL_OK);
        hold_to_model(view, VL_MEMORY_DEVICE);
        vl_facade_destroy(facade);
        assert_int_equal(model.records, 0);
    }
}

/* An idle mapping inside a free stretch takes two records to cut out. */
TEST(a_release_that_runs_out_of_records_loses_nothing) {
    for (uint64_t seed = 1; seed <= 5 * (uint64_t)ONE_FAILURE_IN; seed++) {
        vl_allocator subject = made_of(vl_virtual_memory_ops(), NULL);
        const vl_request request = {.bytes = VL_PAGE_BYTES};
        vl_block blocks[3];

        for (size_t i = 0; i < 3; i++)
            assert_int_equal(vl_allocate(subject, &request, &blocks[i], NULL), VL_OK);
        /* The middle one is mapped again, so that it is the newest and is looked at first. */
        vl_deallocate(subject, &request, &blocks[1], NULL);
        vl_release(subject, NULL, NULL);
        assert_int_equal(vl_allocate(subject, &request, &blocks[1], NULL), VL_OK);
        for (size_t i = 0; i < 3; i++) vl_deallocate(subject, &request, &blocks[i], NULL);
        uint64_t first = 0, second = 0;
        failure_seed = seed;
        vl_release(subject, &first, NULL);
        failure_seed = 0;
        assert_int_equal(vl_release(subject, &second, NULL), VL_OK);
        assert_int_equal(first + second, 3 * VL_PAGE_BYTES);
        vl_allocator_destroy(&subject);
        assert_int_equal(model.records, 0);
    }
}

static void *take_on_own_stream(void *made) {
    owned *own = made;
    *own = (owned){.request = {.bytes = 1000, .stream = cudaStreamPerThread}};
    REQUIRE(vl_allocate(model.subject, &own->request, &own->block, NULL) == VL_OK);
    use_on(cudaStreamPerThread, own);
    return NULL;
}

TEST(each_threads_own_stream_is_another_stream) {
    owned theirs, mine;
    pthread_t thread = 0;
    model.subject = made_of(vl_facade_ops(), OPTIONS("use_virtual_memory_auto_growth=true"));
    assert_int_equal(pthread_create(&thread, NULL, take_on_own_stream, &theirs), 0);
    pthread_join(thread, NULL);
    assert_int_equal(vl_deallocate(model.subject, &theirs.request, &theirs.block, NULL), VL_OK);
    take_on_own_stream(&mine);
    assert_ptr_not_equal(mine.block.pointer, theirs.block.pointer);
    assert_int_equal(vl_deallocate(model.subject, &mine.request, &mine.block, NULL), VL_OK);
    vl_allocator_destroy(&model.subject);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(strategies_keep_blocks_apart),
        cmocka_unit_test(decorators_keep_what_their_source_promises),
        cmocka_unit_test(the_facade_keeps_blocks_apart_under_each_option),
        cmocka_unit_test(a_release_that_runs_out_of_records_loses_nothing),
        cmocka_unit_test(each_threads_own_stream_is_another_stream)};
    for (int i = 0; i < THREADS; i++)
        REQUIRE(!cudaStreamCreateWithFlags(&model.streams[i], cudaStreamNonBlocking));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    for (int i = 0; i < THREADS; i++) cudaStreamDestroy(model.streams[i]);
    return failures;
}
