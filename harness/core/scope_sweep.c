/* Sweeps one function inside its process: a scope for each trial. */
#include "scope.h"

#include "base/text.h"
#include "findings.h"
#include "process.h"
#include "session_socket.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_CALLS = 1000000 };

typedef struct sweep {
    int (*function)(void *argument);
    void *argument;
    const char *point;
    vl_sweep_counts *counts;
} sweep;

static vl_status judge(vl_scope *scope, int returned, bool fired, uint64_t findings_before,
                       vl_error *problem) {
    char finding[300];
    if (returned == VL_TRIAL_WRONG) return vl_report(problem, VL_ERR_STATE, "misbehaved");
    if (vl_scope_misuses(scope))
        return vl_report(problem, VL_ERR_STATE, "made a free that CUDA rejected");
    if (vl_read_findings(finding, sizeof finding) > findings_before)
        return vl_report(problem, VL_ERR_STATE, "misused CUDA: %s", finding);
    if (returned && !fired) return vl_report(problem, VL_ERR_STATE, "returned %d", returned);
    return vl_scope_find_leak(scope, problem);
}

static vl_status run_trial(const sweep *plan, const char *key, uint64_t ordinal, bool *fired,
                           vl_error *error) {
    char rule[1100], site[160];
    vl_scope *scope = NULL;
    vl_scope_counts seen;
    vl_error problem;
    snprintf(rule, sizeof rule, "%s%c%s=%" PRIu64, plan->point,
             strchr(plan->point, ':') ? ',' : ':', key, ordinal);
    vl_status status = vl_scope_open(&scope, error);
    if (status != VL_OK) return status;
    status = vl_scope_arm(scope, rule, error);
    const uint64_t findings = vl_read_findings(NULL, 0);
    const int returned = status == VL_OK ? plan->function(plan->argument) : 0;
    if (status == VL_OK) status = vl_scope_count(scope, &seen, error);
    *fired = status == VL_OK && seen.faults_fired;
    if (status == VL_OK && (status = judge(scope, returned, *fired, findings, &problem)) != VL_OK) {
        vl_ask_for_site(scope->first_fault, site, sizeof site);
        if (*fired)
            vl_report(error, status, "with %s failing at %s, the function %s", rule, site,
                      problem.message);
        else
            vl_report(error, status, "with no fault, the function %s", problem.message);
    }
    const bool was_seen = *fired && (returned || !vl_scope_was_absorbed(scope, 0));
    vl_scope_close(scope, false, &problem);
    plan->counts->trials += was_seen;
    *(returned ? &plan->counts->errors : &plan->counts->recovered) += was_seen && status == VL_OK;
    return status;
}

/* Ends with the first trial whose fault is never reached, which is thus a clean run. */
static vl_status run_trials(const sweep *plan, const char *key, vl_error *error) {
    for (uint64_t ordinal = 1; ordinal <= MOST_CALLS; ordinal++) {
        bool fired = false;
        vl_status status = run_trial(plan, key, ordinal, &fired, error);
        if (status != VL_OK || (!fired && ordinal > 1)) return status;
        if (!fired)
            return vl_report(error, VL_ERR_STATE,
                             "the function made no %s call, so nothing was tested; empty any cache "
                             "that serves it, or leave out the warm-up",
                             plan->point);
    }
    return vl_report(error, VL_ERR_STATE, "the function makes over %d calls; sweep a part of it",
                     MOST_CALLS);
}

vl_status vl_sweep_function(int (*function)(void *argument), void *argument,
                            const vl_sweep_options *options, vl_sweep_counts *counts,
                            vl_error *error) {
    const sweep plan = {function, argument, options->point ? options->point : "alloc", counts};
    vl_rule rule;
    *counts = (vl_sweep_counts){0};
    if ((unsigned)options->mode > VL_SWEEP_BOTH)
        return vl_invalid(error, "the mode must be VL_SWEEP_ONCE, VL_SWEEP_FROM or VL_SWEEP_BOTH");
    vl_status status = vl_selector_parse(plan.point, &rule, error);
    const int returned = status != VL_OK || options->no_warm_up ? 0 : function(argument);
    if (returned)
        return vl_report(error, VL_ERR_STATE, "with no fault, the function returned %d", returned);
    if (status == VL_OK && options->mode != VL_SWEEP_FROM) status = run_trials(&plan, "nth", error);
    if (status == VL_OK && options->mode != VL_SWEEP_ONCE)
        status = run_trials(&plan, "from", error);
    if (status == VL_OK && !counts->trials)
        return vl_report(error, VL_ERR_STATE,
                         "the framework absorbed every fault of %s by trying again, so nothing was "
                         "tested; sweep the point `memory`",
                         plan.point);
    return status;
}
