#include "gate.h"

#include "limit.h"
#include "pause.h"
#include "process.h"
#include "util.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* As on hardware, a broken context can still be inspected and reset. */
#define SURVIVE_STICKY_ERROR                                                                       \
    (VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET) | VL_ONLY(DEVICE_QUERY) | VL_ONLY(DEVICE_RESET) |   \
     VL_ONLY(HEAP))

static const vl_watcher *_Atomic the_watcher;
static VL_THREAD_LOCAL unsigned exempt_depth;

void vl_gate_watch(const vl_watcher *watcher) { the_watcher = watcher; }
void vl_gate_begin_exempt(void) { exempt_depth++; }
void vl_gate_end_exempt(void) { exempt_depth--; }

bool vl_gate_is_watching(unsigned point) {
    return vl_point_in(point, vl_the_session->armed_points) || the_watcher ||
           vl_the_session->records_every_call;
}

bool vl_gate_is_open(unsigned point) {
    return vl_self.joined && !vl_self.sticky_error && !vl_point_in(point, vl_paused_points) &&
           !vl_gate_is_watching(point);
}

static bool selects_this_process(const char *pattern) {
    if (!*pattern) return true;
    if (!pattern[strspn(pattern, "0123456789")]) return strtol(pattern, NULL, 10) == vl_self.rank;
    return !fnmatch(pattern, vl_self.command, 0);
}

static bool matches(const vl_rule *rule, const vl_event *event) {
    uint64_t total = vl_limit_device_total(event->device);
    return vl_point_in(event->point, rule->points) &&
           (rule->device < 0 || rule->device == event->device) &&
           event->bytes >= vl_size_bytes(rule->min, total) &&
           event->bytes <= vl_size_bytes(rule->max, total) && selects_this_process(rule->process);
}

/* Every matching rule counts the call, so that one rule never shifts another's ordinals. */
static int apply_rules(vl_session *session, vl_event *event) {
    int error = 0;
    for (uint32_t i = 0; i < session->rule_count; i++) {
        vl_armed_rule *armed = &session->rules[i];
        const vl_rule *rule = &armed->rule;
        if (!matches(rule, event)) continue;
        if (!vl_rule_chooses(rule, ++armed->matched, vl_mix(session->seed) + i)) continue;
        if (rule->count && armed->fired >= rule->count) continue;
        armed->fired++;
        if (!error) {
            error = rule->error ? rule->error : vl_point_error(event->point);
            event->cause = VL_CAUSE_RULE;
            event->which = (uint16_t)i;
        }
        if (rule->sticky) vl_self.sticky_error = error;
    }
    return error;
}

static void number_allocation(vl_session *session, vl_event *event) {
    if (vl_point_in(event->point, VL_ALLOC_POINTS))
        event->ordinal =
            atomic_fetch_add_explicit(&session->allocations, 1, memory_order_relaxed) + 1;
}

int vl_gate_enter(vl_event *event) {
    vl_session *session = vl_the_session;
    vl_process_join();
    if (event->point == VL_POINT_NONE || exempt_depth) return 0;
    if (vl_point_in(event->point, vl_paused_points)) vl_pause_reach(event->point);

    int error = vl_self.sticky_error;
    if (error && !vl_point_in(event->point, SURVIVE_STICKY_ERROR)) {
        event->cause = VL_CAUSE_STICKY;
        return error;
    }
    if (vl_point_in(event->point, session->armed_points)) {
        vl_session_lock(session);
        number_allocation(session, event); /* under the lock, to agree with the rules' counts */
        error = apply_rules(session, event);
        vl_session_unlock(session);
        if (error) return error;
    } else {
        number_allocation(session, event);
    }
    const vl_watcher *watcher = the_watcher;
    error = watcher ? watcher->before(event) : 0;
    if (error) event->cause = VL_CAUSE_RULE;
    return error;
}

void vl_gate_leave(vl_event *event, int result) {
    if (event->point == VL_POINT_NONE && !event->cause) return;
    event->result = result;
    if (!result)
        event->cause = VL_CAUSE_NONE; /* refused at first, then granted once memory was reclaimed */
    if (result == VL_CUDA_OUT_OF_MEMORY && !event->cause &&
        vl_point_in(event->point, VL_ALLOC_POINTS))
        event->cause = VL_CAUSE_DEVICE;
    if (event->cause || vl_the_session->records_every_call) vl_record_event(event);
    const vl_watcher *watcher = the_watcher;
    if (watcher && !exempt_depth) watcher->after(event);
}

bool vl_gate_heap_fails(uint64_t bytes) {
    vl_event event = {.call = VL_CALL_HEAP, .point = VL_POINT_HEAP, .device = -1, .bytes = bytes};
    int error = vl_gate_enter(&event);
    vl_gate_leave(&event, error);
    return error != 0;
}
