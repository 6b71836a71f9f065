/* One count over CUDA's calls and the suite's own callbacks, which faults.h cannot see. */
#include "fixture.h"

enum { MOST_TRIALS = 2000 };

static _Atomic bool is_armed, has_fired;
static _Atomic unsigned counted;
static unsigned nth;
static bool is_persistent;
static vl_point_set swept;

static bool fails(const char *call, bool may_persist) {
    if (!is_armed) return false;
    if (has_fired) return is_persistent && may_persist;
    if (++counted != nth) return false;
    set_activity("call %u, %s, was made to fail%s", nth, call,
                 is_persistent ? ", and so were later calls" : "");
    return has_fired = true;
}

bool fault_is_due(const char *call) { return fails(call, true); }

static int before_call(const vl_event *event) {
    if (!is_armed || !vl_point_in(event->point, swept) ||
        !fails(call_text(event), !vl_point_in(event->point, NEEDED_TO_CLEAN_UP)))
        return 0;
    the_outcome->calls[event->point].failed++;
    return vl_point_error(event->point);
}

void begin_faults(void) {
    counted = 0;
    is_armed = true;
}

bool end_faults(void) {
    is_armed = false;
    return has_fired;
}

static bool run_trial(void (*trial)(void)) {
    has_fired = false;
    the_outcome->trials++;
    set_activity("%s", "");
    trial();
    return has_fired;
}

void sweep_faults(vl_point_set points, void (*trial)(void)) {
    static const vl_watcher watcher = {.before = before_call};
    swept = points;
    add_watcher(&watcher);
    for (int mode = 0; mode < 2; mode++) {
        is_persistent = mode;
        for (nth = 1; run_trial(trial); nth++) {
            if (nth == MOST_TRIALS) UNEXERCISED("it made more than %d calls", MOST_TRIALS);
        }
        if (nth == 1) UNEXERCISED("it made no call that could be failed");
    }
}
