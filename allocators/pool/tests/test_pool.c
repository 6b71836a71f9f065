/* Seeded properties of the pool, and what it promises beyond the rules that `check` runs. */
#include "model.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static CUcontext context;

static void random_step(model *of, unsigned step, unsigned size_bits) {
    /* The live set swells and shrinks, so that memory has to move. */
    const unsigned take_percent = step / 200 % 2 ? 35 : 65;
    if (!of->count || (of->count < MOST_BLOCKS && below(of, 100) < take_percent)) {
        const size_t alignment = below(of, 8) ? 256 : (size_t)1 << below(of, 22);
        const uint64_t bytes = random_bytes(of, below(of, 2) ? size_bits : 21) << below(of, 4);
        take(of, bytes, alignment, of->streams[below(of, STREAMS) / (1 + below(of, 3))]);
        return;
    }
    held *chosen = &of->live[below(of, of->count)];
    if (below(of, 12))
        give(of, chosen);
    else
        share(of, chosen, below(of, STREAMS));
}

static void blocks_never_share_memory_and_totals_are_exact(void **state) {
    static model of;
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        start_model(&of, seed, seed > 1 ? 300 * VL_MIB : 0, seed == 3 ? "pages=large" : NULL);
        for (unsigned step = 0; step < 1600; step++) {
            random_step(&of, step, 25);
            if (step % 16 == 0) expect_disjoint(&of);
            if (step % 997 == 0) release(&of);
        }
        end_model(&of);
    }
}

static void open_holds(vl_hold **holds) {
    for (int i = 0; i < STREAMS; i++) {
        if (holds[i]) vl_release_hold(holds[i]);
        holds[i] = NULL;
    }
}

/* Long enough that most frees record no event. A blocked call would hang the test. */
static void memory_moves_between_streams_only_after_their_work(void **state) {
    static model of;
    (void)state;
    for (uint64_t seed = 0; seed < 2; seed++) {
        vl_hold *holds[STREAMS] = {0};
        start_model(&of, seed, 0, NULL);
        for (unsigned step = 0; step < 7000; step++) {
            const uint64_t stream = below(&of, STREAMS);
            if (step % 60 == 0 && !holds[stream])
                assert_int_equal(vl_hold_stream(of.streams[stream], &holds[stream], NULL), VL_OK);
            if (step % 170 == 0) open_holds(holds);
            if (step % 3400 == 0) open_holds(holds), release(&of);
            random_step(&of, step, 22);
        }
        open_holds(holds);
        end_model(&of);
    }
}

static void only_pages_with_a_live_block_count_against_a_limit(void **state) {
    static model of;
    unsigned refusals = 0;
    (void)state;
    start_model(&of, 1, 400 * VL_MIB, NULL);
    for (unsigned step = 0; step < 600; step++) {
        const uint64_t bytes = 1 + below(&of, 90 * VL_MIB);
        if (take(&of, bytes, 256, of.streams[below(&of, STREAMS)])) continue;
        refusals++;
        assert_true(of.in_use + bytes + (2 * of.count + 1) * VL_PAGE_BYTES > of.limit);
        expect_disjoint(&of);
        for (uint64_t n = 1 + below(&of, 3); n && of.count; n--)
            give(&of, &of.live[below(&of, of.count)]);
    }
    assert_true(refusals > 100);
    end_model(&of);
}

static void unused_aliases_are_unmapped_once_their_work_has_ended(void **state) {
    static model of;
    size_t most = 0, prunings = 0, before = 0;
    vl_hold *hold = NULL;
    (void)state;
    start_model(&of, 1, 2 * VL_GIB, NULL);
    for (unsigned step = 0; step < 600; step++) {
        /* It stays far enough below the limit that the pool never has to wait. */
        if (step % 100 == 0) assert_int_equal(vl_hold_stream(NULL, &hold, NULL), VL_OK);
        const uint64_t bytes = VL_MIB + below(&of, 500 * VL_MIB);
        while (of.in_use + bytes > 1900 * VL_MIB) give(&of, &of.live[below(&of, of.count)]);
        assert_non_null(take(&of, bytes, 256, NULL));
        if (step % 100 == 80) vl_release_hold(hold);
        if (step % 25) continue;
        const size_t now = count_in_ledger(VL_KIND_MAPPING);
        expect_disjoint(&of);
        prunings += now < before;
        most = vl_max(most, before = now);
    }
    assert_true(prunings > 0);
    assert_in_range(most, 4096, 20000);
    end_model(&of);
}

static void short_lived_streams_leave_nothing_to_pile_up(void **state) {
    static model of;
    (void)state;
    start_model(&of, 1, 0, NULL);
    for (int round = 0; round < 60; round++) {
        CUstream stream = NULL;
        assert_int_equal(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
        take(&of, 1000, 256, stream);
        for (int i = 0; i < round % 2 * 300; i++) give(&of, take(&of, 1000, 256, stream));
        take(&of, 5 * VL_MIB, 256, stream);
        give_all(&of);
        cuStreamDestroy(stream);
    }
    assert_in_range(stats_of(&of).peak_reserved_bytes, 8 * VL_MIB, 20 * VL_MIB);
    assert_in_range(count_in_ledger(VL_KIND_EVENT), 2, 12);
    end_model(&of);
}

static void a_recycled_handle_is_not_taken_for_the_old_stream(void **state) {
    static model of;
    CUstream old = NULL, recycled = NULL;
    vl_hold *hold = NULL;
    (void)state;
    start_model(&of, 1, 0, NULL);
    vl_recycle_stream_handles(true, NULL);
    cuStreamCreate(&old, CU_STREAM_NON_BLOCKING);
    vl_hold_stream(old, &hold, NULL);
    const void *in_use = take(&of, 4 * VL_MIB, 256, old)->block.pointer;
    give_all(&of);
    cuStreamDestroy(old);
    cuStreamCreate(&recycled, CU_STREAM_NON_BLOCKING);
    assert_ptr_equal(recycled, old);
    assert_ptr_not_equal(take(&of, 4 * VL_MIB, 256, recycled)->block.pointer, in_use);
    vl_release_hold(hold);
    give_all(&of);
    cuStreamDestroy(recycled);
    vl_recycle_stream_handles(false, NULL);
    end_model(&of);
}

static void a_free_on_another_stream_waits_for_that_stream(void **state) {
    static model of;
    vl_hold *hold = NULL;
    (void)state;
    start_model(&of, 1, 0, NULL);
    held *moved = take(&of, 4 * VL_MIB, 256, of.streams[1]);
    const void *address = moved->block.pointer;
    cuCtxSynchronize();
    vl_hold_stream(of.streams[2], &hold, NULL);
    moved->request.stream = of.streams[2];
    give(&of, moved);
    assert_ptr_not_equal(take(&of, 4 * VL_MIB, 256, of.streams[1])->block.pointer, address);
    vl_release_hold(hold);
    cuCtxSynchronize();
    assert_ptr_equal(take(&of, 4 * VL_MIB, 256, of.streams[1])->block.pointer, address);
    end_model(&of);
}

static void pages_that_change_heaps_within_a_stream_stay_protected(void **state) {
    static model of;
    vl_hold *hold = NULL;
    (void)state;
    start_model(&of, 1, 0, NULL);
    vl_hold_stream(of.streams[1], &hold, NULL);
    for (int i = 0; i < 16; i++) take(&of, VL_MIB / 2, 256, of.streams[1]);
    give_all(&of);
    take(&of, 2 * VL_MIB, 256, of.streams[1]);
    assert_int_equal(stats_of(&of).reserved_bytes, 8 * VL_MIB);
    take(&of, 2 * VL_MIB, 256, of.streams[2]);
    assert_int_equal(stats_of(&of).reserved_bytes, 10 * VL_MIB);
    vl_release_hold(hold);
    end_model(&of);
}

static void memory_that_no_event_covers_is_reclaimed_before_running_out(void **state) {
    static model of;
    (void)state;
    start_model(&of, 1, 8 * VL_MIB, NULL);
    take(&of, 2 * VL_MIB, 256, of.streams[1]);
    for (int i = 0; i < 300; i++) give(&of, take(&of, 6 * VL_MIB, 256, of.streams[1]));
    assert_non_null(take(&of, 6 * VL_MIB, 256, of.streams[2]));
    end_model(&of);
}

static void a_graphs_memory_comes_back_when_the_graph_is_gone(void **state) {
    static model of;
    CUgraph graph = NULL;
    CUgraphExec executable = NULL;
    vl_error error;
    (void)state;
    start_model(&of, 1, 0, NULL);
    const vl_request request = {.bytes = 8 * VL_MIB, .alignment = 256, .stream = of.streams[1]};
    vl_block older, first, second;
    assert_int_equal(ops->allocate(of.pool, &request, &older, &error), VL_OK);
    cuStreamBeginCapture(of.streams[1], CU_STREAM_CAPTURE_MODE_GLOBAL);
    assert_int_equal(ops->deallocate(of.pool, &request, &older, &error), VL_OK);
    assert_int_equal(ops->allocate(of.pool, &request, &first, &error), VL_OK);
    assert_int_equal(ops->deallocate(of.pool, &request, &first, &error), VL_OK);
    assert_int_equal(ops->allocate(of.pool, &request, &second, &error), VL_OK);
    assert_ptr_equal(first.pointer, second.pointer);
    assert_int_equal(cuStreamEndCapture(of.streams[1], &graph), CUDA_SUCCESS);
    assert_int_equal(ops->deallocate(of.pool, &request, &second, &error), VL_OK);
    assert_int_equal(cuGraphInstantiate(&executable, graph, 0), CUDA_SUCCESS);
    cuGraphDestroy(graph);
    of.peak_in_use = request.bytes;
    assert_int_equal(release(&of), 0);
    cuGraphExecDestroy(executable);
    for (int tries = 0; tries < 10000 && stats_of(&of).reserved_bytes; tries++) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
        release(&of);
    }
    end_model(&of);
}

static void peers_are_given_access_only_when_asked(void **state) {
    static model of;
    (void)state;
    for (unsigned asked = 0; asked <= 1; asked++) {
        unsigned long long access = 0;
        start_model(&of, 1, 0, asked ? "peers=1" : "peers=0");
        const CUdeviceptr address = (CUdeviceptr)take(&of, 1, 256, NULL)->block.pointer;
        cuMemGetAccess(&access, &(CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 1},
                       address);
        assert_int_equal(access, asked * CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
        end_model(&of);
    }
}

static void an_unknown_option_is_named(void **state) {
    const char *const options[] = {"pages=small", "page=tiny", NULL};
    const vl_allocator_config config = {.struct_size = sizeof config, .options = options};
    vl_error error;
    assert_int_equal(ops->create(&config, state, &error), VL_ERR_INVALID);
    assert_non_null(strstr(error.message, "'page=tiny'"));
}

static void *work_beside_others(void *argument) {
    model *of = argument;
    cuCtxSetCurrent(context);
    for (unsigned step = 1; step <= 2000; step++) {
        random_step(of, step, 21);
        if (step % 500 == 0) release(of);
        if (step % 250 == 0) expect_disjoint(of);
        /* The one handle that is another stream in each thread. */
        if (step % 20 == 0 && of->count < MOST_BLOCKS)
            give(of, take(of, random_bytes(of, 22), 256, CU_STREAM_PER_THREAD));
    }
    return NULL;
}

static void threads_share_a_pool_and_its_streams(void **state) {
    static model whole, parts[4];
    pthread_t threads[VL_COUNT(parts)];
    uint64_t in_use = 0, least_peak = 0, most_peak = 0;
    (void)state;
    start_model(&whole, 1, 0, NULL);
    whole.shared = true;
    for (size_t i = 0; i < VL_COUNT(parts); i++) {
        parts[i] = whole;
        parts[i].seed = vl_mix(i + 2);
        pthread_create(&threads[i], NULL, work_beside_others, &parts[i]);
    }
    for (size_t i = 0; i < VL_COUNT(parts); i++) {
        pthread_join(threads[i], NULL);
        in_use += parts[i].in_use;
        least_peak = vl_max(least_peak, parts[i].peak_in_use);
        most_peak += parts[i].peak_in_use;
    }
    assert_int_equal(stats_of(&whole).in_use_bytes, in_use);
    assert_in_range(stats_of(&whole).peak_in_use_bytes, vl_max(least_peak, in_use), most_peak);
    for (size_t i = 0; i < VL_COUNT(parts); i++) give_all(&parts[i]);
    end_model(&whole);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_share_memory_and_totals_are_exact),
        cmocka_unit_test(memory_moves_between_streams_only_after_their_work),
        cmocka_unit_test(only_pages_with_a_live_block_count_against_a_limit),
        cmocka_unit_test(unused_aliases_are_unmapped_once_their_work_has_ended),
        cmocka_unit_test(short_lived_streams_leave_nothing_to_pile_up),
        cmocka_unit_test(a_recycled_handle_is_not_taken_for_the_old_stream),
        cmocka_unit_test(a_free_on_another_stream_waits_for_that_stream),
        cmocka_unit_test(pages_that_change_heaps_within_a_stream_stay_protected),
        cmocka_unit_test(memory_that_no_event_covers_is_reclaimed_before_running_out),
        cmocka_unit_test(a_graphs_memory_comes_back_when_the_graph_is_gone),
        cmocka_unit_test(peers_are_given_access_only_when_asked),
        cmocka_unit_test(an_unknown_option_is_named),
        cmocka_unit_test(threads_share_a_pool_and_its_streams)};
    ops = vl_pool_ops();
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* later tests would hang on what a failed one holds */
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 1;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
