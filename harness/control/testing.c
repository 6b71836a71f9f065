#include "interfaces/control_table.h"

#include <dlfcn.h>
#include <stdio.h>

static const vl_testing *find_testing(void) {
    __typeof__(&vl_shim_testing) get = (__typeof__(get))dlsym(RTLD_DEFAULT, "vl_shim_testing");
    return get ? get() : NULL;
}

/* Being outside a run is always said aloud: it is the one mistake that would void every test. */
static vl_status finish(bool in_a_run, vl_status status, const vl_error *why, vl_error *error) {
    if (status != VL_OK && error) *error = *why;
    if (status != VL_OK && (!error || !in_a_run)) fprintf(stderr, "vramlab: %s\n", why->message);
    return status;
}

/* Returns the status of `call`, in which `shim` is the table and `why` the error to fill. */
#define FORWARD(arguments_given, call)                                                             \
    const vl_testing *shim = find_testing();                                                       \
    vl_error why = {.message = VL_OUTSIDE_A_RUN};                                                  \
    if (shim) why = (vl_error){.message = "an argument that is needed is NULL"};                   \
    return finish(shim,                                                                            \
                  !shim               ? VL_ERR_STATE                                               \
                  : (arguments_given) ? (call)                                                     \
                                      : VL_ERR_INVALID,                                            \
                  &why, error)

vl_status vl_read_ledger(vl_ledger_totals *totals, vl_error *error) {
    FORWARD(totals, (shim->sum(totals), VL_OK));
}

vl_status vl_list_ledger(vl_ledger_entry *entries, size_t capacity, size_t *count,
                         vl_error *error) {
    FORWARD(count && (entries || !capacity), shim->list(entries, capacity, count, &why));
}

vl_status vl_scope_begin(vl_scope **scope, vl_error *error) {
    if (scope) *scope = NULL;
    FORWARD(scope, shim->open(scope, &why));
}

vl_status vl_scope_fail(vl_scope *scope, const char *rule, vl_error *error) {
    FORWARD(rule, shim->arm(scope, rule, &why));
}

vl_status vl_scope_limit(vl_scope *scope, const char *size, vl_error *error) {
    FORWARD(size, shim->set_limit(scope, size, false, &why));
}

vl_status vl_scope_leave_room(vl_scope *scope, const char *size, vl_error *error) {
    FORWARD(size, shim->set_limit(scope, size, true, &why));
}

vl_status vl_scope_read(vl_scope *scope, vl_scope_counts *counts, vl_error *error) {
    FORWARD(counts, shim->count(scope, counts, &why));
}

vl_status vl_scope_check_leaks(vl_scope *scope, vl_error *error) {
    FORWARD(true, shim->find_leak(scope, &why));
}

vl_status vl_scope_end(vl_scope *scope, vl_error *error) {
    FORWARD(true, shim->close(scope, !error, &why));
}

void vl_scope_end_all(void) {
    const vl_testing *shim = find_testing();
    if (shim) shim->close_all();
}

vl_status vl_sweep(int (*function)(void *argument), void *argument, const vl_sweep_options *options,
                   vl_sweep_counts *counts, vl_error *error) {
    const vl_sweep_options defaults = {0};
    vl_sweep_counts unused;
    FORWARD(function, shim->sweep(function, argument, options ? options : &defaults,
                                  counts ? counts : &unused, &why));
}
