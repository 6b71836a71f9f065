#include "scope.h"

#include "base/text.h"
#include "limit.h"
#include "process.h"
#include "retries.h"
#include "session_socket.h"
#include "sticky_errors.h"
#include "tensors.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

vl_scope *vl_scopes;
_Atomic vl_point_set vl_scope_points;

static uint64_t own_charge(size_t device) {
    return vl_self.share ? vl_self.share->usage[device].held : 0;
}

uint64_t vl_scopes_limit(size_t device, uint64_t total) {
    uint64_t least = UINT64_MAX;
    for (const vl_scope *scope = vl_scopes; scope; scope = scope->outer) {
        if (scope->has_limit)
            least = vl_min(least,
                           vl_add(scope->limit_base[device], vl_size_bytes(scope->limit, total)));
    }
    return least;
}

uint64_t vl_scopes_excess(void) {
    uint64_t most = 0;
    vl_session_lock(vl_the_session);
    for (size_t i = 0; i < VL_MAX_DEVICES; i++) {
        const uint64_t limit = vl_scopes_limit(i, vl_the_session->devices[i].total);
        most = vl_max(most, vl_subtract(own_charge(i), limit));
    }
    vl_session_unlock(vl_the_session);
    return most;
}

vl_status vl_scope_open(vl_scope **scope, vl_error *error) {
    vl_scope *made = calloc(1, sizeof *made);
    if (!made) return vl_report(error, VL_ERR_OOM, "the host has no memory for a scope");
    vl_ledger_sum(&made->totals);
    vl_ledger_sum_frameworks(&made->frameworks_own);
    made->kept_errors = vl_tensor_kept_errors();
    vl_process_lock();
    made->serial = vl_self.serial;
    made->tensor_bytes = vl_self.tally->held[VL_KIND_TENSOR].bytes;
    made->tensor_count = vl_self.tally->held[VL_KIND_TENSOR].count;
    made->tensors_granted = vl_self.tally->tensors;
    memcpy(made->causes, vl_self.tally->causes, sizeof made->causes);
    vl_process_unlock();
    vl_session_lock(vl_the_session);
    for (size_t i = 0; i < VL_MAX_DEVICES; i++) made->peak = vl_max(made->peak, own_charge(i));
    made->outer = vl_scopes;
    *scope = vl_scopes = made;
    vl_session_unlock(vl_the_session);
    return VL_OK;
}

/* Takes the session's lock and returns the link to the scope, unless it is not an open one. */
static vl_scope **lock_scope(const vl_scope *scope, vl_error *error) {
    vl_session_lock(vl_the_session);
    for (vl_scope **link = &vl_scopes; *link; link = &(*link)->outer) {
        if (*link == scope) return link;
    }
    vl_session_unlock(vl_the_session);
    vl_invalid(error, "the scope has ended, or was never begun; call vl_scope_begin first");
    return NULL;
}

vl_status vl_scope_arm(vl_scope *scope, const char *rule, vl_error *error) {
    vl_armed_rule armed = {0};
    if (vl_rule_parse(rule, &armed.rule, error) != VL_OK || !lock_scope(scope, error))
        return VL_ERR_INVALID;
    const bool has_room = scope->rule_count < VL_MOST_SCOPE_RULES;
    if (has_room) {
        snprintf(scope->rule_texts[scope->rule_count], sizeof *scope->rule_texts, "%s", rule);
        scope->rules[scope->rule_count++] = armed;
        vl_scope_points |= armed.rule.points;
    }
    vl_session_unlock(vl_the_session);
    return has_room ? VL_OK
                    : vl_invalid(error, "a scope has at most %d rules; begin another inside it",
                                 VL_MOST_SCOPE_RULES);
}

vl_status vl_scope_set_limit(vl_scope *scope, const char *size, bool beyond_held, vl_error *error) {
    vl_size limit;
    if (vl_size_parse(size, &limit, error) != VL_OK || !lock_scope(scope, error))
        return VL_ERR_INVALID;
    scope->has_limit = true;
    scope->limit = limit;
    scope->limit_is_room = beyond_held;
    for (size_t i = 0; i < VL_MAX_DEVICES; i++) {
        scope->limit_base[i] = beyond_held ? own_charge(i) : 0;
        scope->tensor_base[i] = vl_tensor_bytes_on((int)i);
    }
    vl_session_unlock(vl_the_session);
    return VL_OK;
}

bool vl_scopes_admit_tensor(uint64_t bytes, int device) {
    bool fits = true;
    if (!vl_scopes || device < 0 || device >= VL_MAX_DEVICES) return true;
    vl_session_lock(vl_the_session);
    const uint64_t after = vl_add(vl_tensor_bytes_on(device), bytes);
    for (const vl_scope *scope = vl_scopes; scope; scope = scope->outer) {
        const uint64_t room = vl_size_bytes(scope->limit, vl_limit_device_total(device));
        if (scope->limit_is_room && vl_subtract(after, scope->tensor_base[device]) > room)
            fits = false;
    }
    vl_session_unlock(vl_the_session);
    return fits;
}

void vl_scope_note_fault(vl_armed_rule *armed, const vl_event *event, int error) {
    const bool is_for_tensor = event->point == VL_POINT_TENSOR || vl_tensor_is_awaited();
    if (!is_for_tensor || error != VL_CUDA_OUT_OF_MEMORY || armed->absorbed++) return;
    for (vl_scope *scope = vl_scopes; scope; scope = scope->outer) {
        for (size_t i = 0; i < scope->rule_count; i++) {
            if (armed == &scope->rules[i]) scope->errors_before[i] = vl_out_of_memory_errors();
        }
    }
}

bool vl_scope_was_absorbed(const vl_scope *scope, size_t rule) {
    const vl_armed_rule *armed = &scope->rules[rule];
    return armed->fired && armed->absorbed == armed->fired &&
           scope->errors_before[rule] == vl_out_of_memory_errors();
}

static uint64_t causes_since(const vl_scope *scope, vl_cause first, vl_cause last) {
    uint64_t count = 0;
    vl_process_lock();
    for (unsigned cause = first; cause <= last; cause++)
        count += vl_subtract(vl_self.tally->causes[cause], scope->causes[cause]);
    vl_process_unlock();
    return count;
}

uint64_t vl_scope_misuses(const vl_scope *scope) {
    return causes_since(scope, VL_CAUSE_DOUBLE_FREE, VL_CAUSE_WRONG_KIND_FREE);
}

static vl_ledger_totals without(vl_ledger_totals all, const vl_ledger_totals *part) {
    all.device_bytes = vl_subtract(all.device_bytes, part->device_bytes);
    all.device_blocks = vl_subtract(all.device_blocks, part->device_blocks);
    all.host_bytes = vl_subtract(all.host_bytes, part->host_bytes);
    all.host_blocks = vl_subtract(all.host_blocks, part->host_blocks);
    all.handles = vl_subtract(all.handles, part->handles);
    return all;
}

/* Tensors count in the place of the cache that serves them, and of its events and address ranges.
 */
static void count_tensors(const vl_scope *scope, vl_scope_counts *counts) {
    vl_process_lock();
    const uint64_t bytes = vl_self.tally->held[VL_KIND_TENSOR].bytes;
    const uint64_t count = vl_self.tally->held[VL_KIND_TENSOR].count;
    if (vl_self.tally->tensors > scope->tensors_granted) counts->leaked_handles = 0;
    vl_process_unlock();
    if (bytes <= scope->tensor_bytes) return;
    counts->leaked_bytes += bytes - scope->tensor_bytes;
    counts->leaked_blocks += vl_subtract(count, scope->tensor_count);
}

vl_status vl_scope_count(vl_scope *scope, vl_scope_counts *counts, vl_error *error) {
    vl_ledger_totals now, frameworks_own;
    if (!lock_scope(scope, error)) return VL_ERR_INVALID;
    *counts = (vl_scope_counts){.peak_bytes = scope->peak};
    for (size_t i = 0; i < scope->rule_count; i++) {
        counts->calls_matched += scope->rules[i].matched;
        counts->faults_fired += scope->rules[i].fired;
    }
    vl_session_unlock(vl_the_session);
    vl_ledger_sum(&now);
    vl_ledger_sum_frameworks(&frameworks_own);
    now = without(now, &frameworks_own);
    const vl_ledger_totals at_start = without(scope->totals, &scope->frameworks_own);
    const vl_ledger_totals *then = &at_start;
    counts->refusals = causes_since(scope, VL_CAUSE_LIMIT, VL_CAUSE_DEVICE);
    counts->leaked_bytes = vl_subtract(now.device_bytes, then->device_bytes) +
                           vl_subtract(now.host_bytes, then->host_bytes);
    counts->leaked_blocks = vl_subtract(now.device_blocks, then->device_blocks) +
                            vl_subtract(now.host_blocks, then->host_blocks);
    counts->leaked_handles = vl_subtract(now.handles, then->handles);
    count_tensors(scope, counts);
    return VL_OK;
}

static vl_status find_tensor_leak(const vl_scope *scope, vl_error *error) {
    char site[200];
    vl_process_lock();
    const uint64_t bytes =
        vl_subtract(vl_self.tally->held[VL_KIND_TENSOR].bytes, scope->tensor_bytes);
    vl_process_unlock();
    if (!bytes) return VL_OK;
    vl_ask_for_site(vl_tensor_largest_since(scope->serial), site, sizeof site);
    return vl_report(error, VL_ERR_STATE,
                     "leaked %" PRIu64 " bytes of tensors, the largest from %s", bytes, site);
}

vl_status vl_scope_find_leak(vl_scope *scope, vl_error *error) {
    vl_scope_counts counts;
    char site[200];
    if (vl_scope_count(scope, &counts, error) != VL_OK) return VL_ERR_INVALID;
    if (find_tensor_leak(scope, error) != VL_OK) return VL_ERR_STATE;
    if (vl_tensor_kept_errors() > scope->kept_errors)
        return vl_report(error, VL_ERR_STATE,
                         "went on allocating while an out-of-memory exception kept tensors alive; "
                         "retry outside the `except` block");
    if (!counts.leaked_bytes && !counts.leaked_blocks && !counts.leaked_handles) return VL_OK;
    const vl_origin *origin = vl_ledger_largest_since(scope->serial);
    vl_ask_for_site(origin, site, sizeof site);
    return vl_report(error, VL_ERR_STATE,
                     "leaked %" PRIu64 " bytes (blocks: %" PRIu64
                     ", events and other handles: %" PRIu64 ")%s%s",
                     counts.leaked_bytes, counts.leaked_blocks, counts.leaked_handles,
                     origin ? ", the largest from " : "", origin ? site : "");
}

vl_status vl_scope_close(vl_scope *scope, bool unheeded, vl_error *error) {
    vl_point_set points = 0;
    vl_status status = VL_OK;
    vl_scope **link = lock_scope(scope, error);
    if (!link) return VL_ERR_INVALID;
    *link = scope->outer;
    for (const vl_scope *open = vl_scopes; open; open = open->outer) {
        for (size_t i = 0; i < open->rule_count; i++) points |= open->rules[i].rule.points;
    }
    vl_scope_points = points;
    vl_session_unlock(vl_the_session);
    for (size_t i = 0; i < scope->rule_count; i++) {
        if (scope->rules[i].rule.sticky && scope->rules[i].fired) vl_sticky_forget();
    }
    for (size_t i = 0; i < scope->rule_count && status == VL_OK; i++) {
        if (!scope->rules[i].fired)
            status = vl_report(error, VL_ERR_STATE,
                               "the rule %s never fired in its scope, where the calls that matched "
                               "it were %" PRIu64,
                               scope->rule_texts[i], scope->rules[i].matched);
        if (vl_scope_was_absorbed(scope, i))
            status =
                vl_report(error, VL_ERR_STATE,
                          "the framework absorbed the faults of the rule %s by trying again, so "
                          "the test never saw one; fail the point `memory` or `tensor`",
                          scope->rule_texts[i]);
    }
    if (status != VL_OK && unheeded) vl_record_text(VL_RECORD_UNEXERCISED, error->message);
    free(scope);
    return status;
}

void vl_scope_close_all(void) {
    vl_session_lock(vl_the_session);
    for (vl_scope *scope = NULL; (scope = vl_scopes); free(scope)) vl_scopes = scope->outer;
    vl_scope_points = 0;
    vl_session_unlock(vl_the_session);
}
