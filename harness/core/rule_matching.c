#include "rule_matching.h"

#include "base/util.h"
#include "fork_point.h"
#include "limit.h"
#include "pinned_cache.h"
#include "process.h"
#include "retries.h"
#include "scope.h"
#include "session_socket.h"
#include "tensors.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void vl_number_allocation(vl_event *event) {
    if (vl_point_in(event->point, VL_ALLOC_POINTS))
        event->ordinal =
            atomic_fetch_add_explicit(&vl_the_session->allocations, 1, memory_order_relaxed) + 1;
}

static bool selects_this_process(const char *pattern) {
    if (!*pattern) return true;
    if (!pattern[strspn(pattern, "0123456789")]) return strtol(pattern, NULL, 10) == vl_self.rank;
    return !fnmatch(pattern, vl_self.command, 0);
}

/* A rule that counts tensors must not count again what their cache takes for them. One that
 * does not count tensors passes over pinned ones too. */
static bool stands_for_a_tensor(const vl_rule *rule, const vl_event *event) {
    if (event->point == VL_POINT_HOST_ALLOC)
        return rule->points & VL_ONLY(TENSOR) ? vl_pinned_cache_is_asked()
                                              : event->call == VL_CALL_TENSOR;
    return rule->points & VL_ONLY(TENSOR) && vl_point_in(event->point, VL_ALLOC_POINTS) &&
           vl_tensor_is_awaited();
}

static bool matches_but_for_stack(const vl_rule *rule, const vl_event *event) {
    uint64_t total = vl_limit_device_total(event->device);
    return vl_point_in(event->point, rule->points) && !stands_for_a_tensor(rule, event) &&
           (rule->device < 0 || rule->device == event->device) &&
           event->bytes >= vl_size_bytes(rule->min, total) &&
           event->bytes <= vl_size_bytes(rule->max, total) && selects_this_process(rule->process) &&
           (!*rule->call || !fnmatch(rule->call, vl_call_name(event->call), FNM_EXTMATCH));
}

static bool matches(const vl_rule *rule, const vl_event *event) {
    return matches_but_for_stack(rule, event) &&
           (!*rule->stack || (event->origin && vl_origin_fits(event->origin, rule->stack) > 0));
}

static const char *open_question(const vl_armed_rule *rules, size_t count, const vl_event *event) {
    for (const vl_armed_rule *armed = rules; armed < rules + count; armed++) {
        const vl_rule *rule = &armed->rule;
        if (*rule->stack && matches_but_for_stack(rule, event) &&
            (!event->origin || vl_origin_fits(event->origin, rule->stack) < 0))
            return rule->stack;
    }
    return NULL;
}

/* Does one thing that must precede the rules and cannot be done under the session's lock, which
 * it gives up meanwhile. Returns whether there was any. */
static bool prepare(vl_session *session, vl_event *event) {
    char glob[sizeof session->rules->rule.stack];
    const char *asked = open_question(session->rules, session->rule_count, event);
    for (const vl_scope *scope = vl_scopes; scope && !asked; scope = scope->outer)
        asked = open_question(scope->rules, scope->rule_count, event);
    const uint64_t next_match = session->rules[0].matched + 1;
    const bool stops = next_match == session->next_stop && matches(&session->rules[0].rule, event);
    if ((!asked && !stops) || session->first_errno) return false;

    if (asked) memcpy(glob, asked, sizeof glob);
    vl_session_unlock(session);
    if (!asked)
        vl_stop_for_trials(next_match);
    else if (event->origin || (event->origin = vl_origin_here(event)))
        vl_ask_whether_fits(event->origin, glob);
    vl_session_lock(session);
    return true;
}

/* trials/copies/original.py computes the same digest. */
static void note_match(vl_session *session, vl_event *event) {
    const uint64_t address = event->origin ? event->origin->address : 0;
    event->match = (uint32_t)vl_min(session->rules[0].matched, UINT32_MAX);
    session->matches_digest =
        vl_hash_step(vl_hash_step(session->matches_digest, address), event->bytes);
}

/* Counts a call that matches but for `at`. */
static bool fails(vl_armed_rule *armed, size_t index, vl_event *event) {
    const vl_rule *rule = &armed->rule;
    const bool follows = (rule->onward && armed->fired) || vl_retries_include(armed, event);
    if (rule->at && (!event->origin || event->origin->address != rule->at)) return follows;
    armed->matched++;
    if (armed == vl_the_session->rules) note_match(vl_the_session, event);
    return follows || vl_rule_chooses(rule, armed->matched, vl_mix(vl_the_session->seed) + index);
}

/* Every matching rule counts the call, so that one rule never shifts another's ordinals. Returns
 * whether this one fires; the first to do so sets *error. */
static bool apply(vl_armed_rule *armed, size_t index, uint16_t which, vl_event *event, int *error) {
    const vl_rule *rule = &armed->rule;
    if (!matches(rule, event) || !fails(armed, index, event) ||
        (rule->count && armed->fired >= rule->count))
        return false;
    armed->fired++;
    if (which != VL_SCOPE_RULE) vl_retries_begin(armed, event);
    if (!*error) {
        *error = rule->error ? rule->error : vl_point_error(event->point);
        event->cause = VL_CAUSE_RULE;
        event->which = which;
    }
    if (which == VL_SCOPE_RULE) vl_scope_note_fault(armed, event, *error);
    if (rule->sticky) vl_self.sticky_error = *error;
    return true;
}

VL_NOINLINE int vl_apply_rules(vl_event *event) {
    vl_session *session = vl_the_session;
    int error = 0;
    vl_session_lock(session);
    while (prepare(session, event)) continue;
    vl_number_allocation(event); /* under the lock, to agree with the rules' counts */
    for (uint32_t i = 0; i < session->rule_count; i++)
        apply(&session->rules[i], i,
              (uint16_t)vl_min(session->earlier_rules + i, VL_SCOPE_RULE - 1), event, &error);
    for (vl_scope *scope = vl_scopes; scope; scope = scope->outer) {
        for (size_t i = 0; i < scope->rule_count; i++) {
            if (apply(&scope->rules[i], i, VL_SCOPE_RULE, event, &error) && !scope->first_fault)
                scope->first_fault = event->origin;
        }
    }
    vl_session_unlock(session);
    return error;
}
