/* Faults and pauses. They belong to one move on one thread, so a move keeps its own however many
 * others are left out. */
#include "sequence.h"

#include "conformance/allocator/fault_sweep.h"

#define WAITS (VL_ONLY(DEVICE_SYNC) | VL_ONLY(STREAM_SYNC) | VL_ONLY(EVENT_SYNC))
#define WAIT_FOR_DEVICE (VL_ONLY(DEVICE_SYNC) | VL_ONLY(FREE_DEVICE) | VL_ONLY(HOST_FREE))

enum { MOST_REFUSALS = 20000 };

injected_faults the_faults;
static vl_point_set may_fail;

static _Thread_local struct {
    move *played; /* NULL between moves */
    move asked;
    void *context;
    uint16_t seen[VL_POINT_COUNT];
    uint64_t fail_matches, pause_matches, refusals, first_refusal_ns;
    bool pause_is_due, restore_refused;
} now;

static void pause_if_due(bool after) {
    if (!now.pause_is_due || after != now.asked.pause_after) return;
    now.pause_is_due = false;
    the_search->pauses++;
    pause_worker();
    note_progress();
}

static void expect_to_give_up(const vl_event *event) {
    if (!now.refusals++) now.first_refusal_ns = vl_now_ns();
    if (now.refusals < MOST_REFUSALS ||
        (vl_now_ns() - now.first_refusal_ns) / 1000000 <= subject.ops.oom_wait_ms)
        return;
    blame("the call that failed", stack_here());
    FAIL_AS("retry", "%s() never gives up: it went on calling %s, which had failed %d times",
            operation_name((operation)operation_here()), call_text(event), MOST_REFUSALS);
}

static int inject(const vl_event *event) {
    const vl_point_set point = VL_POINT_BIT(event->point) & may_fail;
    if (now.refusals ? !(point & now.asked.then_points)
                     : !(point & now.asked.fail_points) || ++now.fail_matches != now.asked.fail_nth)
        return 0;
    if (now.refusals) {
        now.played->then_points |= point;
    } else {
        now.played->fail_points = point;
        now.played->fail_nth = now.seen[event->point];
    }
    expect_to_give_up(event);
    /* A wait really fails only when the context has died, and then no work is left to run. */
    if (point & WAITS) synchronize();
    if (point & (VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET)))
        now.restore_refused |= current_context() != now.context;
    the_faults.count++;
    the_faults.injected |= point;
    __atomic_add_fetch(&the_search->faults, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&the_outcome->calls[event->point].failed, 1, __ATOMIC_RELAXED);
    return now.asked.error ? now.asked.error : vl_point_error(event->point);
}

static int before_call(const vl_event *event) {
    if (!now.played || !operation_here()) return 0;
    now.seen[event->point]++;
    if (vl_point_in(event->point, now.asked.pause_points) &&
        ++now.pause_matches == now.asked.pause_nth) {
        now.played->pause_points = VL_POINT_BIT(event->point);
        now.played->pause_nth = now.seen[event->point];
        now.pause_is_due = true;
    }
    pause_if_due(false);
    const int error = inject(event);
    /* The watchdog would release them too, but not at once. */
    if (!error && !is_simulated() && vl_point_in(event->point, WAIT_FOR_DEVICE)) release_holds();
    return error;
}

static void after_call(const vl_event *event) {
    if (event->result == VL_CUDA_OUT_OF_MEMORY) the_faults.count++;
    if (now.played && operation_here()) pause_if_due(true);
}

void begin_injection(void) {
    static const vl_watcher watcher = {before_call, after_call};
    may_fail = sweepable_points();
    the_faults.injected = 0;
    add_watcher(&watcher);
}

void inject_as_in(move *next) {
    now = (__typeof__(now)){.played = next, .asked = *next, .context = current_context()};
    next->fail_points = next->then_points = next->pause_points = 0;
}

void end_injection(void) { now.played = NULL; }
bool restore_was_refused(void) { return now.restore_refused; }
