/* The process's pool, as a framework sees it: its counts, its ranges and its events must agree with
 * each other, and with what was asked. It runs on a simulated machine with two devices. */
#include "../bindings/bindings.h"
#include "base/util.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <cuda.h>
#include <pthread.h>

enum { SLOTS = 24, STREAMS = 3, STEPS = 1500, THREADS = 4 };

static CUcontext context;
static CUstream streams[STREAMS];

/* What the events, and what a walk, add up to. */
static int64_t told[VL_MEASURES], walked[VL_MEASURES];

static void watch(vl_binding_event event, const vl_binding_range *range) {
    const int64_t bytes = (int64_t)range->bytes, taken = event == VL_RANGE_TAKEN;
    const int64_t allocated = taken - (event == VL_RANGE_GIVEN);
    const int64_t active = taken - (event == VL_RANGE_REUSABLE);
    told[VL_ALLOCATED_BLOCKS] += allocated;
    told[VL_ALLOCATED_BYTES] += allocated * bytes;
    told[VL_ACTIVE_BLOCKS] += active;
    told[VL_ACTIVE_BYTES] += active * bytes;
    told[VL_REQUESTED_BYTES] += active * (int64_t)range->requested_bytes;
    told[VL_RESERVED_BYTES] += ((event == VL_RANGE_MAPPED) - (event == VL_RANGE_UNMAPPED)) * bytes;
}

static void visit(void *unused, const vl_binding_range *range) {
    (void)unused;
    if (!range) return;
    const int64_t live = range->state == VL_RANGE_LIVE, active = range->state != VL_RANGE_FREE;
    walked[VL_ALLOCATED_BLOCKS] += live;
    walked[VL_ALLOCATED_BYTES] += live * (int64_t)range->bytes;
    walked[VL_ACTIVE_BLOCKS] += active;
    walked[VL_ACTIVE_BYTES] += active * (int64_t)range->bytes;
    walked[VL_REQUESTED_BYTES] += (int64_t)range->requested_bytes;
    walked[VL_RESERVED_BYTES] += (int64_t)range->bytes;
}

static vl_binding_counts agreed_counts(void) {
    vl_binding_counts counts;
    vl_allocator_stats stats;
    for (int i = 0; i < VL_MEASURES; i++) walked[i] = 0;
    vl_binding_walk(0, visit, NULL);
    vl_binding_read_counts(0, &counts);
    for (int i = 0; i < VL_MEASURES; i++) {
        assert_int_equal(counts.of[VL_ANY_SIZE][i].current, walked[i]);
        assert_int_equal(counts.of[VL_SMALL][i].current + counts.of[VL_LARGE][i].current, told[i]);
        assert_int_equal(told[i], walked[i]);
    }
    assert_int_equal(vl_binding_stats(0, false, &stats), VL_OK);
    assert_int_equal(stats.in_use_bytes, walked[VL_ALLOCATED_BYTES]);
    assert_int_equal(stats.reserved_bytes, walked[VL_RESERVED_BYTES]);
    return counts;
}

/* Returns the most bytes that it held, or -1 if a call failed. */
static int64_t churn(uint64_t seed, bool alone) {
    void *blocks[SLOTS] = {0};
    int64_t held = 0, most = 0;
    vl_binding_receipt done;
    bool sound = cuCtxSetCurrent(context) == CUDA_SUCCESS;
    for (unsigned step = 0; step < STEPS + SLOTS; step++) {
        void **block = &blocks[step < STEPS ? vl_random(&seed) % SLOTS : step - STEPS];
        const uint64_t draw = vl_random(&seed), bytes = 1 + (draw >> 37 >> draw % 16);
        if (*block && draw % 7 == 0) sound &= vl_binding_record(*block, streams[draw % STREAMS]);
        if (*block && (sound &= vl_binding_give(*block, &done))) held -= done.bytes;
        if (step >= STEPS) continue;
        *block = vl_binding_take(bytes, 0, streams[step / 100 % STREAMS], step % 200 < 100, &done);
        sound &= *block && (uint64_t)done.bytes - bytes < 512;
        held += done.bytes;
        if (held > most) most = held;
        if (alone) assert_int_equal(done.allocated_bytes, held);
        if (alone && step % 10 == 0) agreed_counts();
    }
    return sound ? most : -1;
}

static void release_all(void) {
    uint64_t released = 0;
    assert_int_equal(vl_binding_release(-1, &released), VL_OK);
    assert_int_equal(agreed_counts().of[VL_ANY_SIZE][VL_RESERVED_BYTES].current, 0);
}

static void test_counts_ranges_and_events_agree(void **unused) {
    (void)unused;
    vl_binding_reset_counts(0, true, true);
    const int64_t most = churn(1, true);
    const vl_binding_counts counts = agreed_counts();
    assert_int_equal(counts.of[VL_ANY_SIZE][VL_ALLOCATED_BYTES].peak, most);
    assert_int_equal(counts.of[VL_ANY_SIZE][VL_ALLOCATED_BLOCKS].added, STEPS);
    assert_int_equal(counts.of[VL_ANY_SIZE][VL_ALLOCATED_BLOCKS].removed, STEPS);
    release_all();
}

static void *churn_beside_others(void *seed) {
    return churn((uintptr_t)seed, false) < 0 ? seed : NULL;
}

static void test_threads_lose_no_count(void **unused) {
    pthread_t threads[THREADS];
    (void)unused;
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn_beside_others, (void *)(i + 2)),
                         0);
    for (int i = 0; i < THREADS; i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
    release_all();
}

static void test_a_limit_binds_the_others_too(void **unused) {
    const int64_t none[VL_MEASURES] = {0}, some[VL_MEASURES] = {[VL_RESERVED_BYTES] = 48 * VL_MIB};
    vl_binding_receipt done;
    (void)unused;
    vl_binding_set_limit(0, 64 * VL_MIB);
    vl_binding_count_others(0, VL_LARGE, some, none);
    assert_null(vl_binding_take(17 * VL_MIB, 0, NULL, true, &done));
    void *block = vl_binding_take(16 * VL_MIB, 0, NULL, true, &done);
    assert_int_equal(done.reserved_bytes, 64 * VL_MIB);
    size_t total = 0;
    cuDeviceTotalMem(&total, 0);
    assert_true(vl_binding_share_of_others(0) == (double)(48 * VL_MIB) / (double)total);
    vl_binding_count_others(0, VL_LARGE, none, some);
    assert_int_equal(vl_binding_set_fraction(0, 1), VL_OK);
    assert_true(vl_binding_give(block, &done));
    assert_false(vl_binding_give(block, &done));
    release_all();
}

static void test_an_old_peak_earns_no_slack_after_a_release(void **unused) {
    vl_binding_receipt done;
    (void)unused;
    assert_true(vl_binding_give(vl_binding_take(4096 * VL_MIB, 0, NULL, true, &done), &done));
    release_all();
    void *first = vl_binding_take(64 * VL_MIB, 0, NULL, true, &done);
    void *between = vl_binding_take(64 * VL_MIB, 0, NULL, true, &done);
    assert_true(vl_binding_give(first, &done));
    void *larger = vl_binding_take(128 * VL_MIB, 0, NULL, true, &done);
    assert_int_equal(done.reserved_bytes, 192 * VL_MIB);
    assert_true(vl_binding_give(between, &done) && vl_binding_give(larger, &done));
    release_all();
}

static void test_a_peer_is_admitted_to_old_blocks_and_new(void **unused) {
    const CUmemLocation peer = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1};
    vl_binding_receipt done;
    unsigned long long access = 0;
    void *blocks[2] = {vl_binding_take(4 * VL_MIB, 0, NULL, true, &done)};
    (void)unused;
    assert_int_equal(cuMemGetAccess(&access, &peer, (uintptr_t)blocks[0]) | access, 0);
    assert_int_equal(vl_binding_admit_peer(0, 1), VL_OK);
    blocks[1] = vl_binding_take(64 * VL_MIB, 0, NULL, true, &done);
    for (int i = 0; i < 2; i++) {
        cuMemGetAccess(&access, &peer, (uintptr_t)blocks[i]);
        assert_int_equal(access, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        assert_true(vl_binding_give(blocks[i], &done));
    }
    release_all();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_counts_ranges_and_events_agree),
        cmocka_unit_test(test_threads_lose_no_count),
        cmocka_unit_test(test_a_limit_binds_the_others_too),
        cmocka_unit_test(test_an_old_peak_earns_no_slack_after_a_release),
        cmocka_unit_test(test_a_peer_is_admitted_to_old_blocks_and_new)};
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuStreamCreate(&streams[1], CU_STREAM_NON_BLOCKING) ||
        cuStreamCreate(&streams[2], CU_STREAM_NON_BLOCKING) || vl_binding_start("peers=0", 0))
        return 1;
    vl_binding_watch(watch);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
