#include "conformance/framework/suite.h"

#include "catalogue.h"
#include "current_device.h"
#include "fixture.h"

static vl_status open_allocator(subject_spec given, vl_error *error) {
    const vl_status status = open_subject(given, error);
    if (status != VL_OK) return status;
    if (subject.ops.contract)
        snprintf(subject.contract, sizeof subject.contract, "%s", subject.ops.contract);
    if (subject.current_device) switch_devices_for(&subject.ops);
    return VL_OK;
}

static void try_to_create(const void *shared) {
    fixture.unchecked = true;
    try_create();
    *(step *)shared = fixture.last;
}

/* A subject that refuses its options is bad usage, and has broken no rule. */
static void expect_options_taken(void) {
    const step *tried = shared_with_children(sizeof *tried);
    probe_subject(try_to_create, tried);
    if (tried->status == VL_ERR_INVALID) conclude("error", "%s", tried->error.message);
    if (tried->status == VL_ERR_UNSUPPORTED) UNEXERCISED("%s", tried->error.message);
}

static void describe(FILE *file) {
    if (!subject.bare && subject.options[0]) expect_options_taken();
    describe_allocator_cases(file);
    describe_promises(file);
}

const suite the_suite = {open_allocator, describe, run_allocator_case};
