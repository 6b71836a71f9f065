/* Threads' queues of calls. */
#include "fixture.h"

#include <stdatomic.h>

enum { THREADS = 4, EACH = 3000, BLOCK_BYTES = 256 << 10 };

static uint64_t thread_ids[THREADS];
static vl_event_queue *queue;

static void call_in_order(size_t thread) {
    thread_ids[thread] = thread_here();
    for (uint32_t i = 0; i < EACH; i++) make(launch_call((uint32_t)thread * EACH + i, 1));
}

static void use_three_annotations(size_t thread) {
    for (uint32_t i = 0; i < 4; i++) {
        const char name[] = {(char)('a' + thread), (char)('0' + i % 3), '\0'};
        launch_under(name, 10 * (uint32_t)thread + i, 1);
    }
}

static void per_thread(void) {
    uint32_t next[THREADS] = {0};
    config.max_annotations = 2;
    begin_trace();
    on_threads(THREADS, call_in_order);
    end_trace();
    set_activity("the threads had ended before the stop");
    expect_exported((size_t)THREADS * EACH);
    for (size_t i = 0; i < seen_count; i++) {
        const vl_profile_event *event = &seen[i].event;
        const uint32_t thread = event->correlation_id / EACH % THREADS;
        SAME(event->thread, thread_ids[thread]);
        EXPECT(event->correlation_id % EACH == next[thread]++, "a thread's calls are out of order");
    }

    set_activity("each of two threads used three annotations, under a limit of 2");
    begin_trace();
    on_threads(2, use_three_annotations);
    end_trace();
    for (uint32_t id = 0; id < 20; id += 10) {
        SAME_TEXT(call_event(id + 1)->annotation, id ? "b1" : "a1");
        SAME_TEXT(call_event(id + 2)->annotation, "");
        SAME_TEXT(call_event(id + 3)->annotation, id ? "b0" : "a0");
    }
}

static vl_event_queue *new_queue(void) {
    NEED(queue_create);
    vl_event_queue *made = ops.queue_create(&test_heap, 0);
    EXPECT(made, "queue_create gave NULL");
    return made;
}

static void append(uint32_t id, const char *annotation) {
    const vl_profile_event event = {.type = VL_PROFILE_KERNEL,
                                    .correlation_id = id,
                                    .name = "scale",
                                    .annotation = annotation,
                                    .nvtx_range = ""};
    ops.queue_append(queue, &event, (const int64_t[]){1, 2}, 2);
}

static void growth(void) {
    const uint32_t count = (size_t)3 * BLOCK_BYTES / sizeof(vl_profile_event) + 1;
    queue = new_queue();
    append(0, "");
    need_heap();
    const vl_profile_event *first = ops.queue_at(queue, 0);
    const heap_counts before = heap_now();
    for (uint32_t id = 1; id < count; id++) append(id, "");
    EXPECT(ops.queue_at(queue, 0) == first && !heap_has_freed(first),
           "the first event moved as the queue grew");
    SAME(ops.queue_counts(queue).events, count);
    for (uint32_t id = 0; id < count; id++) SAME(ops.queue_at(queue, id)->correlation_id, id);
    const size_t bytes = heap_block_bytes(ops.queue_at(queue, count - 1));
    EXPECT(bytes > BLOCK_BYTES - 1024 && bytes < BLOCK_BYTES + 1024,
           "it grows in blocks of %s, and not of 256 KiB", size_text(bytes));
    EXPECT(heap_now().live_bytes - before.live_bytes <= (uint64_t)4 * BLOCK_BYTES,
           "it grew by more than it needed");
}

static void expect_holding(vl_event_queue *asked, uint64_t events, uint64_t strings,
                           uint64_t dropped) {
    const vl_queue_counts counts = ops.queue_counts(asked);
    SAME(counts.events, events);
    SAME(counts.strings, strings);
    SAME(counts.dropped, dropped);
    SAME(ops.queue_scope_parent(asked, 2), events ? 1 : 0);
}

static _Atomic bool appended_all;
static uint64_t taken_events, taken_drops;

static void take_all(void) {
    vl_event_queue *taken = new_queue();
    ops.queue_take(queue, taken);
    const vl_queue_counts counts = ops.queue_counts(taken);
    for (uint64_t i = 0; i < counts.events; i++) {
        const vl_profile_event *event = ops.queue_at(taken, i);
        EXPECT(event && event->correlation_id == taken_events++, "an event was lost or doubled");
        SAME_TEXT(event->annotation, "racing");
    }
    taken_drops += counts.dropped;
    ops.queue_destroy(taken);
}

static void append_or_take(size_t thread) {
    for (uint32_t id = 0; thread && id < 10 * EACH; id++) {
        append(id, "racing");
        ops.queue_count_drop(queue);
    }
    if (thread) appended_all = true;
    for (int takes = 0; !thread && !appended_all && takes < 300; takes++) take_all();
}

static void take(void) {
    queue = new_queue();
    vl_event_queue *taken = new_queue();
    append(1, "a");
    append(2, "b");
    ops.queue_count_drop(queue);
    ops.queue_take(queue, taken);
    set_activity("in the queue that was taken from");
    expect_holding(queue, 0, 0, 0);
    append(3, "c");
    ops.queue_count_drop(queue);
    expect_holding(queue, 1, 1, 1);
    ops.queue_clear(queue);
    set_activity("in a queue that was cleared");
    expect_holding(queue, 0, 0, 0);
    set_activity("in what was taken");
    expect_holding(taken, 2, 2, 1);
    SAME_TEXT(ops.queue_at(taken, 1)->annotation, "b");
    ops.queue_destroy(taken);

    set_activity("it was taken while a thread appended");
    on_threads(2, append_or_take);
    take_all();
    SAME(taken_events, 10 * EACH);
    SAME(taken_drops, 10 * EACH);
    ops.queue_destroy(queue);
    SAME(heap_now().live, 0);
}

const test_case queue_cases[] = {
    {"prof.queue.per_thread", MUST, ALWAYS, per_thread,
     "Each thread's calls keep their order and outlast the thread, which has its own bound on "
     "annotations."},
    {"prof.queue.growth", MUST, ALWAYS, growth,
     "A queue grows in blocks of 256 KiB, and never moves an event."},
    {"prof.queue.take", MUST, ALWAYS, take,
     "Taking a queue moves its events, strings, scopes and drops together, and leaves it usable."},
    {0}};
