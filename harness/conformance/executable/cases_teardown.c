/* What a run frees, and what it leaves, when it succeeds and when it fails. */
#include "fixture.h"

#include "conformance/framework/held_resources.h"

enum { INPUT = 0x71, WRITTEN = 0x72 };
/* The allocations of the busy plan. The first three are parameters, of those numbers. */
enum { OVERWRITTEN, PROTECTED, UNUSED, TEMP, OUTPUT, NO_OUTPUT, CONSTANT };

/* Every role and every kind of thunk, on three streams. */
static test_plan *busy_plan(void) {
    static void *_Atomic ignored;
    test_plan *made = new_test_plan();
    add_text(made);
    add_alias(made, AT(0), add_parameter(made, OVERWRITTEN, BLOCK), VL_ALIAS_MUST);
    add_alias(made, AT(1), add_parameter(made, PROTECTED, BLOCK), VL_ALIAS_MAY);
    add_parameter(made, UNUSED, BLOCK);
    add_allocation(made, VL_ROLE_TEMP, BLOCK);
    add_output(made, AT(2), add_allocation(made, VL_ROLE_LIVE_OUT, BLOCK));
    add_allocation(made, VL_ROLE_LIVE_OUT, BLOCK);
    add_constant(made, "own", BLOCK, BLOCK, WRITTEN);
    add_probe_of_all(made);
    add_callback(made, 0, TEMP, &ignored);
    add_memset(made, 0, OVERWRITTEN, WRITTEN);
    add_copy(made, 1, whole(made, CONSTANT), whole(made, TEMP));
    add_wait(made, 2, 1);
    add_copy(made, 2, whole(made, TEMP), whole(made, OUTPUT));
    add_stamp(made, 1, NO_OUTPUT, WRITTEN);
    add_memset(made, 1, PROTECTED, WRITTEN);
    add_probe(made, 0, NULL, 0);
    return made;
}

typedef struct inputs {
    vl_argument list[3];
} inputs;

static inputs new_inputs(void) {
    return (inputs){{donated(OVERWRITTEN, BLOCK, INPUT), borrowed(PROTECTED, BLOCK, INPUT),
                     donated(UNUSED, BLOCK, INPUT)}};
}

static void expect_outputs(const vl_result *result) {
    for (int32_t i = 0; i < 3; i++)
        expect_bytes(output_at(result, AT(i)).pointer, BLOCK, WRITTEN, "an output");
}

static void success(void) {
    start_fixture();
    test_plan *plan = busy_plan();
    vl_executable *executable = create_from(plan);
    void *const *at = plan->probes[0].addresses;
    for (int ordered = 0; ordered < 2; ordered++) {
        order_frees(ordered);
        const inputs given = new_inputs();
        vl_result *result = run(executable, EACH_OF(given.list));
        EXPECT(is_freed(at[TEMP]), "the run did not free a temp");
        EXPECT(is_freed(at[NO_OUTPUT]), "the run did not free a live-out that is no output");
        EXPECT(!is_freed(at[OUTPUT]) && !is_freed(at[PROTECTED]) && !is_freed(at[OVERWRITTEN]),
               "the run freed an output");
        expect_outputs(result);
        expect_bytes(at[CONSTANT], BLOCK, WRITTEN, "the constant");
        drop(result);
        EXPECT(!blocks_still_held(), "%zu blocks outlived the result", blocks_still_held());
    }
}

static test_plan *swept;

static answer run_under_faults(vl_executable *executable, const inputs *given) {
    swept->probes[0].runs = 0;
    begin_faults();
    const answer got = try_run(executable, EACH_OF(given->list));
    if (!end_faults()) expect_status(&got, VL_OK, "a run with no fault");
    return got;
}

static void expect_donations_kept(const inputs *given) {
    const vl_argument *overwritten = &given->list[OVERWRITTEN], *unused = &given->list[UNUSED];
    EXPECT(!is_freed(overwritten->block.pointer) && !is_freed(unused->block.pointer),
           "a failed run freed a donated buffer");
    expect_bytes(unused->block.pointer, BLOCK, INPUT, "a donated buffer that no thunk writes");
    if (!swept->probes[0].runs)
        expect_bytes(overwritten->block.pointer, BLOCK, INPUT,
                     "a donated buffer, before any thunk,");
    take_back(overwritten);
    take_back(unused);
}

static void donate_under_faults(void) {
    vl_executable *executable = create_from(swept);
    const inputs given = new_inputs();
    const answer got = run_under_faults(executable, &given);
    if (got.status)
        expect_donations_kept(&given);
    else
        drop(got.result);
    dispose_of(executable);
}

static void donate_failure(void) {
    start_fixture();
    swept = busy_plan();
    for (int ordered = 0; ordered < 2; ordered++) {
        order_frees(ordered);
        sweep_faults(SWEPT_POINTS | WAIT_POINTS, donate_under_faults);
    }
    const inputs given = new_inputs();
    fake_faults.failed_frees = 1;
    if (try_run(create_from(swept), EACH_OF(given.list)).status) expect_donations_kept(&given);
}

static void expect_all_given_back(const char *run_text) {
    EXPECT(!blocks_still_held(), "%s left %zu of its blocks allocated", run_text,
           blocks_still_held());
    EXPECT(!lent.out, "%s kept a borrowed stream", run_text);
    expect_no_race();
}

static held_resources kept_by_a_clean_trial;

static void tear_down_under_faults(void) {
    vl_executable *executable = create_from(swept);
    const inputs given = new_inputs();
    resolve(executable);
    answer got = run_under_faults(executable, &given);
    if (got.status) {
        expect_all_given_back("a failed run");
        const inputs again = new_inputs();
        got = try_run(executable, EACH_OF(again.list));
        expect_status(&got, VL_OK, "the run after a failed one");
    }
    expect_outputs(got.result);
    drop(got.result);
    dispose_of(executable);
    const held_resources held = resources_held();
    CHECK_NO_EXCESS(&held, &kept_by_a_clean_trial, "a failed run leaked %s", excess);
}

static void failure(void) {
    start_fixture();
    swept = busy_plan();
    for (int ordered = 0; ordered < 2; ordered++) {
        order_frees(ordered);
        vl_executable *executable = create_from(swept);
        inputs given = new_inputs();
        drop(run(executable, EACH_OF(given.list)));

        given = new_inputs();
        fake_faults.skew = 16;
        fake_faults.skewed = 2;
        if (try_run(executable, EACH_OF(given.list)).status)
            expect_all_given_back("a run that met a misaligned block");
        fake_faults.skewed = 0;

        given = new_inputs();
        swept->probes[0].holds_stream = true;
        swept->probes[1].fails_in = EXECUTE;
        EXPECT(try_run(executable, EACH_OF(given.list)).status,
               "a thunk failed, but its run did not");
        expect_all_given_back("a run whose last thunk failed");
        swept->probes[0].holds_stream = false;
        swept->probes[1].fails_in = 0;
        synchronize();
        dispose_of(executable);

        kept_by_a_clean_trial = resources_held();
        sweep_faults(SWEPT_POINTS, tear_down_under_faults);
    }
}

static void continues(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int i = 0; i < 3; i++) add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK));
    probe *thunk = add_probe_of_all(plan);
    vl_executable *executable = create_from(plan);
    for (unsigned i = 0; i < 3; i++) {
        const bool thunk_fails = i == 2;
        fake_faults.failed_frees = i ? 2 : 1;
        thunk->fails_in = thunk_fails ? EXECUTE : 0;
        const answer got = try_run(executable, NO_ARGUMENTS);
        expect_status(&got, thunk_fails ? VL_ERR_NOT_FOUND : VL_ERR_STATE,
                      thunk_fails ? "a run whose thunk said NOT_FOUND before its frees failed"
                                  : "a run whose first free said STATE");
        expect_in_message(
            &got, strstr(got.error.message, thunk_fails ? PROBE_FAILURE_TEXT : FREE_FAILURE_TEXT),
            "the first error");
        EXPECT(!blocks_still_held(), "after a failed free, %zu other blocks were never freed",
               blocks_still_held());
    }
}

const test_case teardown_cases[] = {
    {"exec.donate.failure", MUST, ALWAYS, donate_failure,
     "After a failed run the caller still owns each donated buffer, unchanged if no thunk was "
     "queued."},
    {"exec.teardown.success", MUST, ALWAYS, success,
     "A run frees each temp, and each live-out that is no output, once, and nothing else."},
    {"exec.teardown.failure", MUST, ALWAYS, failure,
     "A failed run frees all that it allocated, in order with its work, and can be run again."},
    {"exec.teardown.continues", MUST, ALWAYS, continues,
     "A failed free does not stop the others, and the run's first error is the one returned."},
    {0}};
