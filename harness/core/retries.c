#include "retries.h"

#include "base/util.h"
#include "process.h"
#include "python_stack.h"
#include "tensors.h"

/* A bound, in case the program has caught an error that we cannot see, and tries for ever. */
enum { MOST_RETRIES = 100 };

/* The thread's last fault. */
static VL_THREAD_LOCAL struct {
    const vl_armed_rule *armed;
    const vl_origin *first, *last;
    uint64_t seen_before; /* `seen_count` at the time */
    unsigned retries;
    bool is_watched;
} fault;

/* An exception may be raised on another thread than the fault's, as after a backward pass. */
static _Atomic uint64_t seen_count, hidden_rules;
static const void *_Atomic waiting_code;
static _Atomic uint64_t raised_count;
static _Atomic bool watches_exceptions;

_Static_assert(VL_MAX_RULES <= 64, "a set of rules must fit one word");

void vl_watch_exceptions(void) { watches_exceptions = true; }

uint64_t vl_out_of_memory_errors(void) { return raised_count; }

void vl_exception_raised(const void *code) {
    if (!code && vl_self.joined && !raised_count++)
        vl_record_text(VL_RECORD_RAISED, "out of memory");
    if (!hidden_rules || (code && code != waiting_code)) return;
    vl_session_lock(vl_the_session);
    for (uint64_t rules = atomic_exchange(&hidden_rules, 0); rules; rules &= rules - 1)
        vl_the_session->rules[__builtin_ctzll(rules)].absorbed = 0;
    seen_count++;
    vl_session_unlock(vl_the_session);
}

/* Whether we would learn of the error, if the program were told of it. */
static bool is_watched(const vl_event *event) {
    return event->point == VL_POINT_TENSOR || vl_tensor_is_awaited() ||
           (watches_exceptions && event->origin && event->origin->in_framework &&
            vl_point_in(event->point, VL_TAKING_POINTS));
}

static void count_as_hidden(vl_armed_rule *armed) {
    vl_python_frame frames[VL_MOST_PYTHON_FRAMES];
    waiting_code = vl_python_stack(frames) ? frames[0].code : NULL;
    hidden_rules |= (uint64_t)1 << (armed - vl_the_session->rules);
    armed->absorbed++;
}

void vl_retries_begin(vl_armed_rule *armed, const vl_event *event) {
    if (is_watched(event)) count_as_hidden(armed);
    if (fault.armed == armed && fault.last == event->origin && fault.retries) return; /* a retry */
    fault = (__typeof__(fault)){.armed = armed->rule.within && event->origin ? armed : NULL,
                                .first = event->origin,
                                .last = event->origin,
                                .seen_before = seen_count,
                                .is_watched = is_watched(event)};
}

static bool is_same_frame(const vl_frame *a, const vl_frame *b) {
    return a->file == b->file && a->function == b->function && a->position == b->position;
}

/* Deep stacks lose their outer native frames, so only frames of the first one's kind count. */
static bool have_same_callers(const vl_origin *a, size_t in_a, const vl_origin *b, size_t in_b) {
    const vl_frame *these = a->tally->frames, *those = b->tally->frames;
    const bool native = !these[in_a].function;
    for (;; in_a++, in_b++) {
        while (in_a < a->frame_count && !these[in_a].function != native) in_a++;
        while (in_b < b->frame_count && !those[in_b].function != native) in_b++;
        if (in_a == a->frame_count || in_b == b->frame_count) return true;
        if (!is_same_frame(&these[in_a], &those[in_b])) return false;
    }
}

static bool is_under(const vl_origin *origin, const vl_origin *first, size_t depth) {
    for (size_t i = 0; depth < first->frame_count && i < origin->frame_count; i++) {
        if (is_same_frame(&origin->tally->frames[i], &first->tally->frames[depth]) &&
            have_same_callers(origin, i, first, depth))
            return true;
    }
    return false;
}

/* With no word of exceptions, a stack that the program has used before is taken to be its own new
 * attempt, since a framework retries from a place of its own. */
static bool could_be_a_retry(const vl_origin *origin) {
    if (fault.is_watched) return true;
    return origin != fault.first && origin != fault.last && !origin->tally->succeeded;
}

bool vl_retries_include(const vl_armed_rule *armed, const vl_event *event) {
    if (fault.armed != armed) return false;
    const vl_origin *origin = event->origin;
    if (origin && armed->fired && fault.seen_before == seen_count && fault.retries < MOST_RETRIES &&
        could_be_a_retry(origin) && is_under(origin, fault.first, armed->rule.within)) {
        fault.last = origin;
        fault.retries++;
        return true;
    }
    fault.armed = NULL;
    return false;
}
