/* Several threads at once, and one after another. */
#include "conformance/allocator/fault_sweep.h"
#include "conformance/allocator/interleave.h"
#include "conformance/allocator/pending_reads.h"

static const uint64_t sizes[] = {1000, VL_MIB, 6 * VL_MIB};

static void first_use_then_each_path(void) {
    own_stream(0);
    create();
    for (size_t i = 0; i < VL_COUNT(sizes); i++) {
        block *taken = try_allocate_and_write(own_stream(0), sizes[i]);
        if (!taken) continue;
        if (declares(VL_CAP_STREAMS) && i != 1) read_later(taken, own_stream(0));
        (i == 1 ? free_while_in_use : free_written)(taken);
    }
    try_allocate_and_write(own_stream(0), sizes[0]);
    release();
    block *cached = try_allocate_and_write(own_stream(0), sizes[2]);
    if (cached) free_written(cached);
}

static void allocate_on_two_streams_and_release(void) {
    block *taken[2 * VL_COUNT(sizes)];
    for (size_t i = 0; i < VL_COUNT(taken); i++)
        taken[i] =
            try_allocate_and_write(own_stream(i < VL_COUNT(sizes)), sizes[i % VL_COUNT(sizes)]);
    for (size_t i = VL_COUNT(sizes); i < VL_COUNT(taken); i++) {
        if (taken[i]) free_written(taken[i]);
    }
    read_stats(&(vl_allocator_stats){0});
    release();
}

static void expect_no_double_free_at_end(void) {
    expect_clean_end();
    expect_no_rejected_free(&fixture.last);
}

static void safe(void) {
    interleave(first_use_then_each_path, allocate_on_two_streams_and_release,
               expect_no_double_free_at_end);
    stress(250);
}

static void produce(void) {
    for (int i = 0; i < 12; i++)
        fill_ends(allocate_block_on(own_stream(0), sizes[i % VL_COUNT(sizes)]));
    free_block(fixture.live[fixture.live_count - 2]);
}

static void consume(void) {
    expect_all_intact();
    while (fixture.live_count > 3) free_block(fixture.live[random_below(fixture.live_count)]);
    produce();
    expect_all_intact();
}

static void free_all_in_use(void) {
    while (fixture.live_count) {
        if (declares(VL_CAP_STREAMS) && fixture.live_count % 2) {
            read_later(fixture.live[0], own_stream(0));
            free_block(fixture.live[0]);
        } else {
            free_while_in_use(fixture.live[0]);
        }
    }
}

static void allocate_some_written(void) {
    for (size_t i = 0; i < VL_COUNT(sizes); i++) allocate_and_write(own_stream(0), sizes[i]);
}

/* What protects a block must go with it from one thread's lists to another's. */
static void hand_over_in_use(void) {
    for (int made_here = 0; made_here <= 1; made_here++) {
        if (made_here)
            allocate_some_written();
        else
            on_another_thread(allocate_some_written);
        on_another_thread(free_all_in_use);
        for (size_t i = 0; i < 2 * VL_COUNT(sizes); i++)
            allocate_to_provoke_reuse(own_stream(1 - i % 2), sizes[i / 2]);
        drain_and_check_reads();
        free_all_blocks();
    }
}

static void cross_free(void) {
    create();
    set_activity("freeing blocks whose thread had ended");
    on_another_thread(produce);
    consume();
    set_activity("freeing on a thread that had not allocated");
    on_another_thread(consume);
    set_activity("freeing blocks whose thread was idle");
    start_helper(produce);
    await_helper();
    consume();
    end_helper();
    on_another_thread(free_all_blocks);
    set_activity("blocks had been freed by other threads than their own");
    hand_over_in_use();
    expect_clean_end();
}

static void use_briefly(void) {
    block *taken = try_allocate_block(1000);
    if (taken && can_record()) try_record(taken, stream_at(1));
    if (taken) try_free_block(taken);
    read_stats(&(vl_allocator_stats){0});
    try_release();
}

static void expect_other_thread_gets_in(const step *done) {
    if (!fixture.created || done->operation == DESTROY || !calls_injected(VL_ALL_POINTS)) return;
    disarm();
    on_another_thread(use_briefly);
}

static void refuse_then_call_from_other_thread(const void *unused) {
    (void)unused;
    create();
    const block was = *allocate_block(1000);
    free_all_blocks();
    for (int refusal = 0; refusal < 5; refusal++) {
        step bad = {.operation = ALLOCATE, .request = request_for(refusal ? 1000 : SIZE_MAX)};
        if (refusal == 1) bad.request.bytes = 2 * CARD_BYTES;
        if (refusal == 2 && declares(VL_CAP_ALIGN)) bad.request.alignment = 3;
        if (refusal == 3 && declares(VL_CAP_MULTI_DEVICE)) bad.request.device = device_count();
        if (refusal == 4 && declares(VL_CAP_CHECKS_FREE))
            bad = (step){.operation = FREE, .request = was.request, .block = was.given};
        if (perform(bad) == VL_OK && bad.operation == ALLOCATE)
            perform((step){.operation = FREE, .request = bad.request, .block = fixture.last.block});
        set_activity("after %s gave %s", step_text(&fixture.last),
                     vl_status_name(fixture.last.status));
        on_another_thread(use_briefly);
    }
    destroy();
}

static void unlocks(void) {
    try_afresh(refuse_then_call_from_other_thread, NULL);
    sweep_some(&(sweep){.during = ANY_OPERATION & ~(CREATE | DESTROY),
                        .after_step = expect_other_thread_gets_in});
}

const test_case thread_cases[] = {
    {"alloc.thread.safe", MUST, VL_CAP_THREADS, safe,
     "Every rule holds when threads allocate, free, record and release at once, from the first use "
     "on."},
    {"alloc.thread.cross_free", MUST, VL_CAP_THREADS, cross_free,
     "Any thread may free a block, even after the one that allocated it has ended."},
    {"alloc.thread.unlocks", MUST, VL_CAP_THREADS, unlocks, "No failure path keeps a lock."},
    {0}};
