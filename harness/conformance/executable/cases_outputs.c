/* Outputs, aliasing and donation. */
#include "fixture.h"

enum { INPUT = 0x41, WRITTEN = 0x42 };

static void expect_output(const vl_result *result, vl_shape_index index, const void *pointer,
                          bool owned, const char *what) {
    const vl_output_buffer got = output_at(result, index);
    EXPECT(got.pointer == pointer, "the output for %s is at %p, not %p", what, got.pointer,
           pointer);
    EXPECT(got.owned == owned, "the output for %s is marked as %s", what,
           got.owned ? "owned" : "not owned");
}

static void drop_and_expect_freed(vl_result *result, const void *pointer, const char *what) {
    EXPECT(!is_freed(pointer), "%s was freed before the result was dropped", what);
    drop(result);
    EXPECT(is_freed(pointer), "dropping the result did not free %s", what);
}

static void expect_no_copy(const char *what) {
    EXPECT(!requests_made() && !seen.copy_count, "it allocated or copied for %s", what);
}

static void plain(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    const int32_t out = add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK);
    add_output(plan, ROOT, out);
    add_memset(plan, 0, out, WRITTEN);
    const probe *log = add_probe_of_all(plan);
    vl_result *result = run(create_from(plan), NO_ARGUMENTS);
    expect_output(result, ROOT, log->addresses[out], true, "a live-out");
    EXPECT(output_at(result, ROOT).bytes == BLOCK, "the output does not have its planned size");
    expect_bytes(log->addresses[out], BLOCK, WRITTEN, "the output");
    drop_and_expect_freed(result, log->addresses[out], "the output");
}

static void repeated(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    const int32_t out = add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK);
    add_output(plan, AT(2), out);
    add_output(plan, AT(0), out);
    vl_result *result = run(create_from(plan), NO_ARGUMENTS);
    const void *block = block_of_run(0)->pointer;
    EXPECT(output_at(result, AT(0)).pointer == block && output_at(result, AT(2)).pointer == block,
           "two outputs of one allocation do not share its address");
    EXPECT(!output_at(result, AT(1)).pointer && !output_at(result, ROOT).pointer,
           "a shape index with no output info is not null");
    drop_and_expect_freed(result, block, "the repeated output");
}

/* One parameter, which the root output aliases and a thunk overwrites. */
static test_plan *in_place(vl_alias_kind kind) {
    test_plan *made = new_test_plan();
    add_alias(made, ROOT, add_parameter(made, 0, BLOCK), kind);
    add_probe_of_all(made);
    add_memset(made, 0, 0, WRITTEN);
    return made;
}

static void alias_donated(void) {
    start_fixture();
    for (vl_alias_kind kind = VL_ALIAS_MAY; kind <= VL_ALIAS_MUST; kind++) {
        const vl_argument given = donated(0, BLOCK, INPUT);
        vl_result *result = run(create_from(in_place(kind)), &given, 1);
        expect_no_copy("a donated alias");
        expect_output(result, ROOT, given.block.pointer, true, "a donated alias");
        expect_bytes(given.block.pointer, BLOCK, WRITTEN, "the output");
        drop_and_expect_freed(result, given.block.pointer, "the donated output");
    }
}

static void protect_once(bool only_borrows, vl_memory_kind space) {
    enum { HALF = BLOCK / 2 };
    test_plan *plan = new_test_plan();
    add_alias(plan, ROOT, add_parameter(plan, 0, BLOCK), VL_ALIAS_MAY);
    plan->allocations[0].space = space;
    add_memset(plan, 1, 0, WRITTEN);
    plan->slices[0].bytes = HALF;
    vl_argument given = borrowed(0, BLOCK, INPUT);
    given.donated = only_borrows;
    const answer got = (only_borrows ? try_run_borrowing : try_run)(create_from(plan), &given, 1);
    expect_status(&got, VL_OK, "a run with a borrowed may-alias");
    expect_bytes(given.block.pointer, BLOCK, INPUT, "the borrowed input");
    const fake_block *copy = block_of_run(0);
    EXPECT(requests_made() == 1 && copy->request.bytes == BLOCK && copy->request.kind == space,
           "the protective copy is not one request of its parameter's size and space");
    expect_output(got.result, ROOT, copy->pointer, true, "a protective copy");
    expect_bytes(copy->pointer, HALF, WRITTEN, "the overwritten half of the protective copy");
    expect_bytes(copy->pointer + HALF, HALF, INPUT, "the other half of the protective copy");
    drop_and_expect_freed(got.result, copy->pointer, "the protective copy");
}

static void copy_protect(void) {
    start_fixture();
    protect_once(false, VL_MEMORY_DEVICE);
    protect_once(true, VL_MEMORY_DEVICE);
    protect_once(false, VL_MEMORY_PINNED);
    order_frees(true);
    protect_once(false, VL_MEMORY_DEVICE);
    EXPECT(calls.last[VL_POINT_COPY].stream == (uintptr_t)options.stream,
           "the protective copy was not made on the main stream");
}

static void must(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int i = 0; i < 13; i++) add_allocation(plan, VL_ROLE_THREAD_LOCAL, 0);
    const int32_t parameter = add_parameter(plan, 0, BLOCK);
    add_alias(plan, ROOT, parameter, VL_ALIAS_MUST);
    vl_executable *executable = create_from(plan);
    vl_argument given = borrowed(0, BLOCK, INPUT);
    for (int form = 0; form < 3; form++) {
        given.donated = form == 2;
        const answer got = (form ? try_run_borrowing : try_run)(executable, &given, 1);
        expect_status(&got, VL_ERR_INVALID,
                      form ? "a must-alias in the form that only borrows"
                           : "a borrowed must-alias");
        expect_in_message(&got, find_number(got.error.message, parameter), "the allocation");
    }
}

static void passthrough(void) {
    start_fixture();
    for (int i = 0; i < 4; i++) {
        const bool is_donated = i % 2;
        const char *what = is_donated ? "a donated passthrough" : "a borrowed passthrough";
        test_plan *plan = new_test_plan();
        add_alias(plan, ROOT, add_parameter(plan, 0, BLOCK), i < 2 ? VL_ALIAS_NONE : VL_ALIAS_MAY)
            ->info.passthrough = true;
        const vl_argument given = (is_donated ? donated : borrowed)(0, BLOCK, INPUT);
        vl_result *result = run(create_from(plan), &given, 1);
        expect_no_copy(what);
        expect_output(result, ROOT, given.block.pointer, is_donated, what);
        expect_bytes(given.block.pointer, BLOCK, INPUT, what);
        if (is_donated)
            drop_and_expect_freed(result, given.block.pointer, what);
        else
            drop(result);
    }
}

static void tuple(void) {
    enum { TABLE_OF_TWO = 2 * sizeof(void *) };
    start_fixture();
    test_plan *plan = new_test_plan();
    vl_argument given[] = {donated(0, BLOCK, INPUT), donated(0, BLOCK, INPUT),
                           borrowed(0, TABLE_OF_TWO, 0)};
    for (int32_t leaf = 0; leaf < 2; leaf++) {
        plan->allocations[add_parameter(plan, 0, BLOCK)].index = given[leaf].index = AT(leaf);
        add_alias(plan, AT(leaf), leaf, VL_ALIAS_MAY);
    }
    add_alias(plan, ROOT, add_parameter(plan, 0, TABLE_OF_TWO), VL_ALIAS_MAY);
    vl_result *result = run(create_from(plan), EACH_OF(given));
    expect_no_copy("a tuple's table of pointers");
    expect_output(result, ROOT, given[2].block.pointer, false, "a borrowed tuple's table");
    drop_and_expect_freed(result, given[1].block.pointer, "a donated leaf");
}

static void constant(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_output(plan, ROOT, add_constant(plan, "own", BLOCK, BLOCK, INPUT));
    const probe *log = add_probe_of_all(plan);
    vl_executable *executable = create_from(plan);
    for (int round = 0; round < 2; round++) {
        vl_result *result = run(executable, NO_ARGUMENTS);
        expect_output(result, ROOT, log->addresses[0], false, "a constant");
        drop(result);
        expect_bytes(log->addresses[0], BLOCK, INPUT, "the constant, once the result is dropped,");
    }
}

static void donate_and_drop(vl_executable *executable, void *donors_stream, bool is_behind_hold) {
    const vl_argument given[] = {donated_from(donors_stream, 0, BLOCK, INPUT),
                                 borrowed(1, BLOCK, 0), donated(2, BLOCK, INPUT)};
    if (is_behind_hold) fake_faults.guard = hold_stream(options.stream);
    vl_result *result = run(executable, EACH_OF(given));
    drop_and_expect_freed(result, given[0].block.pointer, "an unused donated buffer");
    EXPECT(is_freed(given[2].block.pointer), "a donated buffer that no thunk names was not freed");
    let_loose_work_end();
    expect_bytes(given[1].block.pointer, BLOCK, INPUT, "what a thunk read from the donated buffer");
    expect_no_race();
}

static void donate_unused(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int32_t i = 0; i < 3; i++) add_parameter(plan, i, BLOCK);
    add_copy(plan, 0, whole(plan, 0), whole(plan, 1));
    vl_executable *executable = create_from(plan);
    void *other_stream = make_stream_on(0);
    donate_and_drop(executable, options.stream, false);
    donate_and_drop(executable, options.stream, true);
    order_frees(true);
    donate_and_drop(executable, options.stream, true);
    donate_and_drop(executable, other_stream, true);
}

const test_case output_cases[] = {
    {"exec.out.plain", MUST, ALWAYS, plain,
     "An output on a live-out is that buffer, which the result owns and frees once."},
    {"exec.out.repeated", MUST, ALWAYS, repeated,
     "Outputs of one allocation share an address and one free; an index with no info is null."},
    {"exec.alias.donated", MUST, ALWAYS, alias_donated,
     "An aliased output whose parameter is donated is that buffer, and the result owns it."},
    {"exec.alias.copy_protect", MUST, ALWAYS, copy_protect,
     "A borrowed may-alias is copied on the main stream before any thunk, and the copy takes its "
     "place."},
    {"exec.alias.must", MUST, ALWAYS, must,
     "A borrowed must-alias is INVALID and names the allocation, in both forms of the call."},
    {"exec.alias.passthrough", MUST, ALWAYS, passthrough,
     "A passthrough is its parameter, with no copy, and is owned only if it was donated."},
    {"exec.alias.tuple", MUST, ALWAYS, tuple,
     "A tuple's table of pointers is never copied, and a borrowed one is not owned."},
    {"exec.out.constant", MUST, ALWAYS, constant, "An output that is a constant is not owned."},
    {"exec.donate.unused", MUST, ALWAYS, donate_unused,
     "A donated buffer that is no output is freed with the result, once, and not under pending "
     "work."},
    {0}};
