#include "gate.h"

#include "base/util.h"
#include "facts.h"
#include "limit.h"
#include "pause.h"
#include "process.h"
#include "rule_matching.h"
#include "scope.h"
#include "shortfall.h"
#include "sticky_errors.h"

/* As on hardware, a broken context can still be inspected and reset. */
#define SURVIVE_STICKY_ERROR                                                                       \
    (VL_ONLY(DEVICE_GET) | VL_ONLY(DEVICE_SET) | VL_ONLY(DEVICE_QUERY) | VL_ONLY(DEVICE_RESET) |   \
     VL_ONLY(HEAP) | VL_ONLY(TENSOR))

/* The driver needs device memory for these. */
#define CAN_FIND_DEVICE_FULL                                                                       \
    (VL_ALLOC_POINTS | VL_ONLY(DEVICE_INIT) | VL_ONLY(MODULE_LOAD) | VL_ONLY(LAUNCH) |             \
     VL_ONLY(STREAM_CREATE) | VL_ONLY(GRAPH_INSTANTIATE))

#define PINS (VL_ONLY(HOST_ALLOC) | VL_ONLY(HOST_REGISTER))

static const vl_watcher *_Atomic the_watcher;
static VL_THREAD_LOCAL unsigned exempt_depth;
static VL_THREAD_LOCAL bool starved, was_refused;

void vl_gate_watch(const vl_watcher *watcher) { the_watcher = watcher; }
void vl_gate_begin_exempt(void) { exempt_depth++; }
void vl_gate_end_exempt(void) { exempt_depth--; }

void vl_gate_starve(bool begin) {
    exempt_depth += begin ? 1 : -1U;
    starved = begin;
}

static int pass_exempt(vl_event *event) {
    if (!starved || !vl_point_in(event->point, VL_ALLOC_POINTS | PINS)) return 0;
    event->point = VL_POINT_NONE;
    return VL_CUDA_OUT_OF_MEMORY;
}

static bool is_armed(unsigned point) {
    return vl_point_in(point, vl_the_session->armed_points | vl_scope_points);
}

bool vl_gate_is_watching(unsigned point) {
    return is_armed(point) || the_watcher || vl_session_records(vl_the_session, point);
}

bool vl_gate_is_open(unsigned point) {
    return vl_self.joined && !vl_self.sticky_error &&
           !vl_point_in(point, vl_paused_points | PINS) && !vl_gate_is_watching(point);
}

int vl_gate_enter(vl_event *event) {
    vl_process_join();
    if (event->point == VL_POINT_NONE || exempt_depth) return pass_exempt(event);
    if (vl_point_in(event->point, vl_paused_points)) vl_pause_reach(event->point);

    const bool armed = is_armed(event->point);
    if (vl_the_session->takes_stacks && (armed || vl_point_in(event->point, VL_TAKING_POINTS)))
        event->origin = vl_origin_here(event);

    int error = vl_self.sticky_error;
    if (error && !vl_point_in(event->point, SURVIVE_STICKY_ERROR)) {
        event->cause = VL_CAUSE_STICKY;
        return error;
    }
    if (!armed)
        vl_number_allocation(event);
    else if ((error = vl_apply_rules(event)))
        return error;
    const vl_watcher *watcher = the_watcher;
    error = watcher ? watcher->before(event) : 0;
    if (error) event->cause = VL_CAUSE_RULE;
    if (!error && vl_point_in(event->point, PINS) && !vl_pinned_reserve(event))
        return VL_CUDA_OUT_OF_MEMORY;
    return error;
}

static void count_at_origin(vl_event *event) {
    vl_origin_tally *tally = event->origin->tally;
    const bool failed = event->result && event->result != VL_CUDA_NOT_READY;
    event->origin_number = tally->number;
    atomic_fetch_add_explicit(failed ? &tally->failed : &tally->succeeded, 1, memory_order_relaxed);
}

VL_COLD static void describe_failure(vl_event *event) {
    if (!event->origin && vl_the_session->takes_stacks) event->origin = vl_origin_here(event);
    if (vl_is_refusal(event->cause) && !event->limit) vl_limit_describe(event);
}

void vl_gate_leave(vl_event *event, int result) {
    if (vl_the_session->explains) vl_facts_note_call(event, result);
    if (event->point == VL_POINT_NONE && !event->cause) return;
    if (vl_point_in(event->point, PINS)) vl_pinned_cancel();
    event->result = result;
    if (!result)
        event->cause = VL_CAUSE_NONE; /* refused at first, then granted once memory was reclaimed */
    if (result == VL_CUDA_OUT_OF_MEMORY && !event->cause &&
        vl_point_in(event->point, CAN_FIND_DEVICE_FULL))
        event->cause = VL_CAUSE_DEVICE;
    if (result) vl_sticky_note(event);
    if (vl_point_in(event->point, VL_ALLOC_POINTS)) was_refused = result;
    const vl_session *session = vl_the_session;
    if (event->cause) describe_failure(event);
    if (event->origin) count_at_origin(event);
    if (event->cause && session->explains) vl_shortfall_record(event);
    const bool is_recorded = vl_session_records(session, event->point);
    /* A pool's charge also changes in calls that are not recorded. */
    if (is_recorded && !result && !event->charged && vl_point_in(event->point, VL_MEMORY_POINTS))
        event->charged = vl_limit_charged(event->device);
    if (event->cause || is_recorded || (event->match && session->surveys)) vl_record_event(event);
    const vl_watcher *watcher = the_watcher;
    if (watcher && !exempt_depth) watcher->after(event);
}

bool vl_gate_was_last_allocation_refused(void) { return was_refused; }

bool vl_gate_heap_fails(uint64_t bytes) {
    vl_event event = {.call = VL_CALL_HEAP, .point = VL_POINT_HEAP, .device = -1, .bytes = bytes};
    int error = vl_gate_enter(&event);
    vl_gate_leave(&event, error);
    return error != 0;
}
