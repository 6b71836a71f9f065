/* What the library does beyond the rules that `vramlab check executable` covers. */
#include "base/util.h"
#include "core/tests/testing.h"

#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vramlab/executable.h>
#include <vramlab/stream_safe.h>

enum { BYTES = 512 };

#define OK(call) assert_int_equal(call, 0)

static vl_error error;
static vl_run_options options;

/* Its output is its parameter, with the first half copied over the second. */
static const vl_allocation allocations[] = {{.role = VL_ROLE_PARAMETER, .bytes = BYTES},
                                            {.role = VL_ROLE_CONSTANT, .bytes = 4}};
static const vl_constant constant = {"c", "abcd", 4, 1};
static const vl_output in_place = {.info.alias.kind = VL_ALIAS_MAY};
static const vl_slice halves[] = {{0, 0, BYTES / 2}, {0, BYTES / 2, BYTES / 2}};
static const vl_thunk doubling = {.kind = VL_THUNK_COPY, .slices = halves, .slice_count = 2};
static const vl_plan sound = {.name = "doubles",
                              .major = 9,
                              .allocations = allocations,
                              .allocation_count = 2,
                              .constants = &constant,
                              .constant_count = 1,
                              .outputs = &in_place,
                              .output_count = 1,
                              .thunks = &doubling,
                              .thunk_count = 1};

static vl_argument new_input(void) {
    vl_argument made = {.donated = true, .request.bytes = BYTES};
    OK(vl_allocate(options.allocator, &made.request, &made.block, NULL));
    OK(cudaMemset(made.block.pointer, 7, BYTES / 2));
    return made;
}

static void expect_refusal(vl_status got, vl_status wanted, const char *words) {
    if (got != wanted || !strstr(error.message, words))
        fail_msg("wanted \"%s\", and got %s: %s", words, vl_status_name(got), error.message);
}

TEST(an_output_can_be_taken_and_donated_to_the_next_run) {
    const vl_shape_index root = {0};
    vl_executable *executable = NULL;
    vl_result *result = NULL;
    vl_argument carried = new_input(), twice = {0};
    const void *first = carried.block.pointer;
    unsigned char last = 0;
    OK(vl_executable_create(&sound, NULL, &executable, NULL));
    for (int round = 0; round < 3; round++) {
        OK(vl_result_destroy(result, NULL));
        OK(vl_executable_run(executable, &options, &carried, 1, &result, NULL));
        carried = (vl_argument){0};
        OK(vl_result_take(result, &root, &carried, NULL));
        assert_true(carried.block.pointer == first && !vl_result_output(result, &root).owned);
        expect_refusal(vl_result_take(result, &root, &twice, &error), VL_ERR_STATE,
                       "owns no output");
    }
    OK(vl_executable_destroy(executable, NULL));
    OK(vl_result_destroy(result, NULL)); /* which outlives it */
    OK(cudaMemcpy(&last, (const char *)first + BYTES - 1, 1, cudaMemcpyDeviceToHost));
    assert_int_equal(last, 7);
    OK(vl_deallocate(options.allocator, &carried.request, &carried.block, NULL));
}

static void expect_bad_plan(vl_plan plan, const char *words) {
    vl_executable *executable = NULL;
    expect_refusal(vl_executable_create(&plan, NULL, &executable, &error), VL_ERR_INVALID, words);
}

static vl_plan with_thunks(const vl_thunk *thunks, size_t count) {
    vl_plan plan = sound;
    plan.ptx = ".version 6.0\n.target sm_75\n.visible .entry present() { ret; }";
    plan.thunks = thunks;
    plan.thunk_count = count;
    return plan;
}

TEST(unsound_plans_are_refused) {
    static vl_thunk many[VL_MAX_STREAMS + 1];
    static vl_scalar scalars[VL_MAX_KERNEL_BYTES / 8 + 1];
    vl_thunk thunk = {.kind = VL_THUNK_SEQUENCE, .thunks = &thunk, .thunk_count = 1};
    expect_bad_plan(with_thunks(&thunk, 1), "nest more than 64");
    thunk = (vl_thunk){.kind = VL_THUNK_MEMSET, .slices = &(vl_slice){1, 0, 4}, .slice_count = 1};
    expect_bad_plan(with_thunks(&thunk, 1), "writes to allocation 1, a constant");
    thunk = (vl_thunk){.kind = VL_THUNK_KERNEL,
                       .kernel = {"k", {1}, {1}, 0, scalars, VL_COUNT(scalars)}};
    expect_bad_plan(with_thunks(&thunk, 1), "scalars[0]: it must have 1, 2, 4 or 8");
    for (size_t i = 0; i < VL_COUNT(scalars); i++) scalars[i].bytes = i % 2 ? 8 : 1;
    scalars[VL_COUNT(scalars) - 1].bytes = 1; /* the padding counts */
    expect_bad_plan(with_thunks(&thunk, 1), "more than 4096 bytes");
    for (uint32_t i = 0; i < VL_COUNT(many); i++)
        many[i] = (vl_thunk){VL_THUNK_SEQUENCE, .stream = i};
    expect_bad_plan(with_thunks(many, VL_COUNT(many)), "thunks[256]: the plan uses more than 256");

    vl_plan plan = sound;
    vl_output outputs[] = {in_place, {.info.passthrough = true}};
    plan.outputs = outputs;
    plan.output_count = 2;
    expect_bad_plan(plan, "has the index {} too");
    outputs[0].index = (vl_shape_index){1, {0}};
    outputs[1].index = (vl_shape_index){1, {1}};
    expect_bad_plan(plan, "another output passes through");
}

static void expect_bad_run(vl_plan plan, const vl_run_options *with, size_t copies,
                           vl_status wanted, const char *words) {
    const vl_argument input = new_input(), inputs[] = {input, input};
    vl_executable *executable = NULL;
    vl_result *result = NULL;
    OK(vl_executable_create(&plan, NULL, &executable, NULL));
    expect_refusal(vl_executable_run_borrowing(executable, with, inputs, copies, &result, &error),
                   wanted, words);
    assert_null(result);
    OK(vl_executable_destroy(executable, NULL));
    OK(vl_deallocate(options.allocator, &input.request, &input.block, NULL));
}

TEST(a_run_says_what_is_wrong) {
    vl_thunk kernel = {.kind = VL_THUNK_KERNEL,
                       .label = "wide",
                       .kernel = {.name = "absent", .grid = {1}, .block = {2048}}};
    vl_plan plan = with_thunks(&kernel, 1);
    expect_bad_run(sound, &(vl_run_options){0}, 1, VL_ERR_INVALID, "no allocator");
    expect_bad_run(sound, &options, 2, VL_ERR_INVALID, "parameter 0 at {} is given twice");
    expect_bad_run(plan, &options, 1, VL_ERR_NOT_FOUND, "no kernel 'absent'");
    kernel.kernel.name = "present";
    expect_bad_run(plan, &options, 1, VL_ERR_BACKEND, "thunk 'wide': cuLaunchKernel failed");
    plan.ptx = "not code";
    expect_bad_run(plan, &options, 1, VL_ERR_BACKEND, "the code of 'doubles' cannot be loaded");
    plan = sound;
    plan.constants = &(vl_constant){"c", "ab", 2, 1};
    expect_bad_run(plan, &options, 1, VL_ERR_INVALID, "too few for the 4 of its allocation");
}

static int allowed, live;

static void *ration(void *unused, size_t bytes) {
    (void)unused;
    if (allowed-- <= 0) return NULL;
    live++;
    return malloc(bytes);
}

static void give_back(void *unused, void *pointer) {
    (void)unused;
    live--;
    free(pointer);
}

TEST(creation_keeps_nothing_when_the_host_runs_out) {
    const vl_host_allocator host = {ration, give_back, NULL};
    vl_executable *executable = NULL;
    for (int limit = 0; !executable; limit++) {
        allowed = limit;
        const vl_status status = vl_executable_create(&sound, &host, &executable, NULL);
        assert_true(executable ? !status && limit > 5 : status == VL_ERR_OOM && !live);
    }
    OK(vl_executable_destroy(executable, NULL));
    assert_int_equal(live, 0);
}

TEST(a_report_that_is_cut_short_ends_with_a_whole_line) {
    vl_allocation huge[20] = {allocations[0], allocations[1]};
    vl_plan plan = sound;
    for (size_t i = 2; i < VL_COUNT(huge); i++)
        huge[i] = (vl_allocation){.role = VL_ROLE_TEMP, .bytes = (int64_t)1 << 40};
    plan.allocations = huge;
    plan.allocation_count = VL_COUNT(huge);
    expect_bad_run(plan, &options, 1, VL_ERR_OOM, "\n  allocation 3: 1099511627776 bytes, temp\n");
    assert_string_equal(strrchr(error.message, ','), ", temp");
}

static size_t asked_alignment;

static vl_status note_alignment(void *self, const vl_request *request, vl_block *block,
                                vl_error *into) {
    asked_alignment = request->alignment;
    return options.allocator.ops->allocate(self, request, block, into);
}

TEST(an_allocator_is_asked_for_no_more_alignment_than_it_has) {
    static const size_t rows[][3] = {{64, 0, 64}, {64, 128, 128}, {64, 4096, 256}, {512, 0, 256}};
    const vl_argument input = new_input();
    vl_allocator_ops ops = *options.allocator.ops;
    const vl_run_options noting = {.allocator = {&ops, options.allocator.self}};
    vl_executable *executable = NULL;
    OK(vl_executable_create(&sound, NULL, &executable, NULL));
    ops.allocate = note_alignment;
    ops.capabilities |= VL_CAP_ALIGN;
    for (size_t i = 0; i < VL_COUNT(rows); i++) {
        vl_result *result = NULL;
        ops.base_alignment = rows[i][0];
        ops.max_alignment = rows[i][1];
        OK(vl_executable_run_borrowing(executable, &noting, &input, 1, &result, NULL));
        OK(vl_result_destroy(result, NULL));
        assert_int_equal(asked_alignment, rows[i][2]);
    }
    OK(vl_executable_destroy(executable, NULL));
    OK(vl_deallocate(options.allocator, &input.request, &input.block, NULL));
}

TEST(a_move_is_printed_when_nothing_else_listens) {
    const vl_run_options watching = {.allocator = options.allocator, .watch_pointers = true};
    const vl_argument inputs[] = {new_input(), new_input()};
    vl_executable *executable = NULL;
    char said[200] = "";
    FILE *usual = stderr;
    OK(vl_executable_create(&sound, NULL, &executable, NULL));
    stderr = fmemopen(said, sizeof said, "w");
    for (size_t i = 0; i < VL_COUNT(inputs); i++) {
        vl_result *result = NULL;
        vl_executable_run(executable, &watching, &inputs[i], 1, &result, NULL);
        vl_result_destroy(result, NULL);
    }
    fclose(stderr);
    stderr = usual;
    assert_non_null(strstr(said, "allocation 0 of 'doubles', a parameter, has moved"));
    OK(vl_executable_destroy(executable, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_output_can_be_taken_and_donated_to_the_next_run),
        cmocka_unit_test(unsound_plans_are_refused),
        cmocka_unit_test(a_run_says_what_is_wrong),
        cmocka_unit_test(an_allocator_is_asked_for_no_more_alignment_than_it_has),
        cmocka_unit_test(a_move_is_printed_when_nothing_else_listens),
        cmocka_unit_test(creation_keeps_nothing_when_the_host_runs_out),
        cmocka_unit_test(a_report_that_is_cut_short_ends_with_a_whole_line)};
    if (cudaSetDevice(0) ||
        vl_allocator_create(vl_stream_safe_ops(), NULL, &options.allocator, NULL))
        return 1;
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    vl_allocator_destroy(&options.allocator);
    return failures;
}
