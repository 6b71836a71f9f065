#include "interleave.h"

#include "fault_sweep.h"
#include "pending_reads.h"

enum { EVERY_STOP_UP_TO = 400 };

typedef struct interleaving {
    void (*scenario)(void), (*intruder)(void), (*judge)(void);
    uint64_t stop;

} interleaving;

static _Thread_local const interleaving *under_way;
static uint64_t chances;
static bool has_stopped;

static void perhaps_stop(const vl_event *event, const char *side) {
    const interleaving *now = under_way;
    if (!now || !(operation_here() & ~(CREATE | DESTROY)) || ++chances != now->stop) return;
    set_activity("one thread was stopped in %s, just %s %s, while another used the subject",
                 operation_name((operation)operation_here()), side, call_text(event));
    has_stopped = true;
    mark_trial();
    launch_helper(now->intruder);
    wait_until_helper_blocks();
    note_progress();
}

static int stop_before(const vl_event *event) { return perhaps_stop(event, "before"), 0; }
static void stop_after(const vl_event *event) { perhaps_stop(event, "after"); }

static void interleave_once(const void *argument) {
    static const vl_watcher watcher = {stop_before, stop_after};
    const interleaving *now = argument;
    start_cuda();
    begin_counting_resources();
    add_watcher(&watcher);
    be_hasty();
    take_turn();
    chances = 0;
    has_stopped = false;
    the_outcome->activity[0] = '\0';
    under_way = now;
    now->scenario();
    under_way = NULL;
    if (has_stopped) {
        await_helper();
        end_helper();
    }
    now->judge();
}

void interleave(void (*scenario)(void), void (*intruder)(void), void (*judge)(void)) {
    interleaving now = {scenario, intruder, judge, 1};
    while (try_afresh(interleave_once, &now)) now.stop += 1 + now.stop / EVERY_STOP_UP_TO * 6;
    the_outcome->activity[0] = '\0';
}

void expect_clean_end(void) {
    vl_allocator_stats stats = {0};
    drain_and_check_reads();
    free_all_blocks();
    if (declares(VL_CAP_STATS) && read_stats(&stats))
        CHECK_AS("statistics", !stats.in_use_bytes,
                 "with every block freed, the statistics have %s in use",
                 size_text(stats.in_use_bytes));
    destroy();
    expect_all_given_back();
}

void expect_all_given_back(void) {
    if (is_process_wide() && !subject.ops.release) return;
    held_resources held = resources_held();
    held_resources allowed = is_process_wide() ? handles_of(held) : (held_resources){0};
    if (excludes(THREAD_EVENTS)) allowed.count[VL_KIND_EVENT] = held.count[VL_KIND_EVENT];
    held = resources_held_within(&allowed);
    CHECK_NO_EXCESS(&held, &allowed, "with every block freed, %s left behind %s",
                    is_process_wide() ? "release" : "destroy", excess);
}
