/* Thunks, and the streams that they run on. */
#include "fixture.h"

#include <cuda.h>
#include <stdio.h>

enum { PRODUCED = 0x51 };

static void order(void) {
    static const char all[] = "p0 p1 p2 p3 i0 i1 i2 i3 e0 e1 e2 e3 ";
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int i = 0; i < 3; i++) add_probe(plan, 0, NULL, 0);
    nest(plan, 2);
    add_probe(plan, 0, NULL, 0);
    vl_executable *executable = create_from(plan);
    drop(run(executable, NO_ARGUMENTS));
    EXPECT(!strcmp(phase_log, all), "the thunks were called as \"%s\", not \"%s\"", phase_log, all);
    for (int call = 0; call < 12; call++) {
        const char *wanted = text_of("%.*s", 3 * (call + 1), all);
        plan->probes[call % 4].fails_in = (phase)(PREPARE + call / 4);
        phase_log[0] = '\0';
        const answer got = try_run(executable, NO_ARGUMENTS);
        EXPECT(!strcmp(phase_log, wanted),
               "the calls \"%s\" went on as \"%s\", though the last failed", wanted, phase_log);
        expect_status(&got, VL_ERR_NOT_FOUND, "a run whose thunk said NOT_FOUND");
        expect_in_message(&got, strstr(got.error.message, PROBE_FAILURE_TEXT), "the thunk's error");
        plan->probes[call % 4].fails_in = 0;
    }
}

static char annotations[8][32];
static size_t annotation_count;

static void push(void *unused, const char *text) {
    (void)unused;
    EXPECT(annotation_count < VL_COUNT(annotations), "it keeps pushing annotations");
    snprintf(annotations[annotation_count++], sizeof *annotations, "%s", text);
}

static void pop(void *unused) {
    (void)unused;
    EXPECT(annotation_count-- > 0, "it popped an annotation that it had not pushed");
}

static const char *const labels[] = {"first", "second", "nested", "last"};

/* A sequence may put its own label between the two. */
static void check_annotations(probe *self) {
    const char *label = labels[self->number];
    const bool is_nested = !strcmp(label, "nested");
    EXPECT(
        (annotation_count == 2 || (is_nested && annotation_count == 3)) &&
            !strcmp(annotations[0], "the_module") &&
            !strcmp(annotations[annotation_count - 1], label),
        "while thunk '%s' ran, the %zu annotations were not the module's name and then its label",
        label, annotation_count);
}

static void annotation(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (size_t i = 0; i < VL_COUNT(labels); i++) {
        probe *added = add_probe(plan, 0, NULL, 0);
        added->thunk->label = labels[i];
        added->also = check_annotations;
        if (i == 2) nest(plan, 1)->label = "sequence";
    }
    options.annotator = (vl_annotator){push, pop, NULL};
    vl_executable *executable = create_from(plan);
    drop(run(executable, NO_ARGUMENTS));
    EXPECT(plan->probes[3].runs, "the thunks did not run");
    EXPECT(!annotation_count, "a run left %zu annotations", annotation_count);
    for (size_t i = VL_COUNT(labels); i-- > 0;) {
        plan->probes[i].fails_in = EXECUTE;
        try_run(executable, NO_ARGUMENTS);
        EXPECT(!annotation_count, "a failed run left %zu annotations", annotation_count);
    }
}

static void borrow(void) {
    static const uint32_t ids[] = {7, 0, 7, 900, 3};
    start_fixture();
    test_plan *plan = new_test_plan();
    add_probe(plan, 0, NULL, 0);
    vl_executable *alone = create_from(plan);
    drop(run(alone, NO_ARGUMENTS));
    EXPECT(!lent.made, "it borrowed a stream for a plan that uses only the main one");

    plan = new_test_plan();
    for (size_t i = 0; i < VL_COUNT(ids); i++) add_probe(plan, ids[i], NULL, 0);
    nest(plan, 1);
    nest(plan, 1);
    vl_executable *executable = create_from(plan);
    for (int fails = 0; fails < 2; fails++) {
        plan->probes[4].fails_in = fails ? EXECUTE : 0;
        lent.made = 0;
        const answer got = try_run(executable, NO_ARGUMENTS);
        expect_status(&got, fails ? VL_ERR_NOT_FOUND : VL_OK, "a run on four streams");
        EXPECT(lent.made == 3, "it borrowed %u streams for 3 distinct ids", lent.made);
        EXPECT(!lent.out, "a run %skept %u streams", fails ? "that failed " : "", lent.out);
    }
    options.lender = (vl_stream_lender){0};
    drop(run(alone, NO_ARGUMENTS));
    const answer got = try_run(executable, NO_ARGUMENTS);
    expect_status(&got, VL_ERR_STATE, "a run that needs a stream and has no lender");
}

static void *work_streams[16];
static size_t work_count;

static void note_work(const vl_event *event) {
    const vl_point_set work =
        VL_ONLY(COPY) | VL_ONLY(MEMSET) | VL_ONLY(LAUNCH) | VL_ONLY(STREAM_CALLBACK);
    if (vl_point_in(event->point, work) && work_count < VL_COUNT(work_streams))
        work_streams[work_count++] = (void *)event->stream;
}

static void each_kind_on_its_stream(void) {
    static const vl_watcher watcher = {.after = note_work};
    static void *_Atomic called_with;
    test_plan *plan = new_test_plan();
    add_text(plan);
    for (int32_t i = 0; i < 3; i++)
        add_output(plan, AT(i), add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK));
    add_memset(plan, 1, 0, PRODUCED);
    add_copy(plan, 1, whole(plan, 0), whole(plan, 1));
    add_stamp(plan, 1, 2, PRODUCED);
    add_callback(plan, 1, 1, &called_with);
    const probe *on[] = {add_probe(plan, 0, NULL, 0), add_probe(plan, 1, NULL, 0),
                         add_probe(plan, 2, NULL, 0), add_probe(plan, 1, NULL, 0)};
    vl_executable *executable = create_from(plan);
    resolve(executable);
    add_watcher(&watcher);
    const vl_result *result = run(executable, NO_ARGUMENTS);
    EXPECT(on[0]->stream == options.stream, "a thunk of stream 0 was not given the main stream");
    EXPECT(is_lenders(on[1]->stream) && is_lenders(on[2]->stream) &&
               on[1]->stream != on[2]->stream && on[1]->stream == on[3]->stream,
           "the thunks of each non-zero id were not given one borrowed stream of their own");
    size_t placed = 0;
    for (size_t i = 0; i < work_count; i++) placed += work_streams[i] == on[1]->stream;
    EXPECT(placed >= 4, "of a memset, a copy, a kernel and a callback, %zu went to their stream",
           placed);
    expect_bytes(output_at(result, AT(1)).pointer, BLOCK, PRODUCED, "the copy of the memset");
    if (!is_simulated())
        expect_bytes(output_at(result, AT(2)).pointer, BLOCK, PRODUCED, "the kernel's output");
    EXPECT(called_with == output_at(result, AT(1)).pointer,
           "the host callback was not called with its slice's address");
}

static void assigned(void) {
    start_fixture();
    each_kind_on_its_stream();
    test_plan *plan = new_test_plan();
    const int32_t temp = add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    const int32_t out = add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK);
    add_output(plan, ROOT, out);
    add_probe(plan, 1, NULL, 0)->holds_stream = true;
    add_memset(plan, 1, temp, PRODUCED);
    add_wait(plan, 2, 1);
    const probe *after_wait = add_probe(plan, 2, NULL, 0);
    add_copy(plan, 2, whole(plan, temp), whole(plan, out));
    order_frees(true);
    be_patient();
    const vl_result *result = run(create_from(plan), NO_ARGUMENTS);
    EXPECT(after_wait->found_guard_held, "a wait thunk blocked the host");
    let_loose_work_end();
    expect_bytes(output_at(result, ROOT).pointer, BLOCK, PRODUCED, "what was read after a wait");
}

/* Stream 1 copies parameter 0 to parameter 1, through a temp. */
static test_plan *relay(void) {
    test_plan *made = new_test_plan();
    add_parameter(made, 0, BLOCK);
    add_parameter(made, 1, BLOCK);
    const int32_t temp = add_allocation(made, VL_ROLE_TEMP, BLOCK);
    add_copy(made, 1, whole(made, 0), whole(made, temp));
    add_probe(made, 1, NULL, 0);
    add_copy(made, 1, whole(made, temp), whole(made, 1));
    add_probe(made, 0, NULL, 0);
    return made;
}

static void expect_join(vl_executable *executable, bool fails) {
    const vl_argument given[] = {borrowed(0, BLOCK, PRODUCED), borrowed(1, BLOCK, 0)};
    void *witness = borrowed(0, BLOCK, 0).block.pointer;
    const answer got = try_run(executable, EACH_OF(given));
    expect_status(&got, fails ? VL_ERR_NOT_FOUND : VL_OK, "a run on two streams");
    MUST_WORK(cuMemcpyAsync((uintptr_t)witness, (uintptr_t)given[1].block.pointer, BLOCK,
                            options.stream));
    let_loose_work_end();
    expect_bytes(witness, BLOCK, PRODUCED,
                 text_of("what the main stream read of an extra one's work after a %srun",
                         fails ? "failed " : ""));
}

static void fork_join(void) {
    start_fixture();
    order_frees(true);
    test_plan *plan = relay();
    vl_executable *executable = create_from(plan);
    const vl_argument given[] = {borrowed(0, BLOCK, 0), borrowed(1, BLOCK, 0)};
    drop(run(executable, EACH_OF(given)));
    synchronize();
    hold_stream(options.stream);
    MUST_WORK(cuMemsetD8Async((uintptr_t)given[0].block.pointer, PRODUCED, BLOCK, options.stream));
    drop(run(executable, EACH_OF(given)));
    let_loose_work_end();
    expect_bytes(given[1].block.pointer, BLOCK, PRODUCED,
                 "what an extra stream read of the main one's earlier work");

    plan->probes[0].holds_stream = true;
    for (int i = 0; i < 4; i++) {
        order_frees(i < 2);
        plan->probes[1].fails_in = i % 2 ? EXECUTE : 0;
        expect_join(executable, i % 2);
    }
    expect_no_race();
}

const test_case thunk_cases[] = {
    {"exec.thunk.order", MUST, ALWAYS, order,
     "All thunks are prepared, then initialised, then run, in order; the first error ends the "
     "run."},
    {"exec.thunk.annotation", MUST, ALWAYS, annotation,
     "A thunk runs under the module's name and its own label, which are popped on failure too."},
    {"exec.stream.borrow", MUST, ALWAYS, borrow,
     "One stream is borrowed for each non-zero id, and returned; needing one with no lender is "
     "STATE."},
    {"exec.stream.assigned", MUST, ALWAYS, assigned,
     "Each thunk's work goes to its stream, and a wait orders streams without blocking the host."},
    {"exec.stream.fork_join", MUST, ALWAYS, fork_join,
     "Extra streams first wait for the main one, and it for them at the end, on failure too."},
    {0}};
