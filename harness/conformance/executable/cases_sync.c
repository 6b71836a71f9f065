/* When a run waits, and runs that overlap. */
#include "fixture.h"

#include <unistd.h>

enum { INPUT = 0x61 };

/* Output {0} is parameter 0, by way of two temps and a second stream. */
static test_plan *pipeline(void) {
    test_plan *made = new_test_plan();
    add_parameter(made, 0, BLOCK);
    for (int i = 0; i < 2; i++) add_allocation(made, VL_ROLE_TEMP, BLOCK);
    add_output(made, AT(0), add_allocation(made, VL_ROLE_LIVE_OUT, BLOCK));
    add_copy(made, 0, whole(made, 0), whole(made, 1));
    add_wait(made, 1, 0);
    add_copy(made, 1, whole(made, 1), whole(made, 2));
    return made;
}

static vl_executable *finish_pipeline(test_plan *begun) {
    add_wait(begun, 0, 1);
    add_copy(begun, 0, whole(begun, 2), whole(begun, 3));
    return create_from(begun);
}

/* The first run leaves nothing for CUDA or the subject to set up. */
static void run_behind_a_hold(vl_executable *executable, bool must_not_wait) {
    const vl_argument given = borrowed(0, BLOCK, INPUT);
    drop(run(executable, &given, 1));
    synchronize();
    fake_faults.guard = hold_stream(options.stream);
    const vl_result *result = run(executable, &given, 1);
    EXPECT(is_held(fake_faults.guard) == must_not_wait,
           must_not_wait
               ? "the run waited for the device, though its allocator frees in stream order"
               : "the run did not wait, though its allocator knows no streams");
    let_loose_work_end();
    expect_bytes(output_at(result, AT(0)).pointer, BLOCK, INPUT, "the output");
    expect_no_race();
}

static void async(void) {
    start_fixture();
    order_frees(true);
    be_patient();
    test_plan *plan = pipeline();
    add_text(plan);
    add_constant(plan, "own", 64, 64, 1);
    add_alias(plan, AT(1), 0, VL_ALIAS_MAY);
    add_stamp(plan, 0, add_allocation(plan, VL_ROLE_TEMP, BLOCK), 1);
    run_behind_a_hold(finish_pipeline(plan), true);
}

static void blocking(void) {
    start_fixture();
    vl_executable *executable = finish_pipeline(pipeline());
    run_behind_a_hold(executable, false);

    /* One failed wait is no leave to free. */
    const vl_argument given = borrowed(0, BLOCK, INPUT);
    fake_faults.guard = hold_stream(options.stream);
    arm((fault_plan){.during = ANY_OPERATION, .points = WAIT_POINTS, .nth = 1});
    try_run(executable, &given, 1);
    disarm();
    synchronize();

    test_plan *idle = new_test_plan();
    add_allocation(idle, VL_ROLE_TEMP, BLOCK);
    add_probe_of_all(idle);
    drop(run(executable = create_from(idle), NO_ARGUMENTS));
    fail_all(WAIT_POINTS | VL_ONLY(STREAM_QUERY) | VL_ONLY(EVENT_QUERY), 0);
    const answer got = try_run(executable, NO_ARGUMENTS);
    disarm();
    if (!faults_fired()) UNEXERCISED("it waited by no call that could be failed");
    set_activity("%s", "");
    expect_status(&got, VL_ERR_BACKEND, "a run whose wait failed");
    EXPECT(got.error.native, "a failed wait lost CUDA's own error");
}

static void profile_time(void) {
    start_fixture();
    vl_executable *executable = create_from(new_test_plan());
    for (int i = 0; i < 20; i++) {
        uint64_t nanoseconds = 0;
        order_frees(i % 2);
        options.compute_ns = &nanoseconds;
        drop(run(executable, NO_ARGUMENTS));
        options.compute_ns = NULL;
        EXPECT(nanoseconds, "an empty program's compute time is 0");
    }
}

enum { ROUNDS = 8, MOST_MILLISECONDS_TO_MEET = 200 };

static vl_executable *raced;
static _Atomic unsigned arrived;
static vl_result *results[RACERS][ROUNDS];

/* Holds the first runs half way until all are there, unless the subject makes them take turns. */
static vl_status meet(void *unused, void *stream, void *const *addresses, size_t count,
                      vl_error *error) {
    (void)unused, (void)stream, (void)addresses, (void)count, (void)error;
    arrived++;
    for (int i = 0; i < MOST_MILLISECONDS_TO_MEET && arrived < RACERS; i++) usleep(1000);
    return VL_OK;
}

static int input_of(int racer, int round) { return 1 + racer * ROUNDS + round; }

static void run_rounds(int racer, const vl_run_options *own) {
    for (int round = 0; round < ROUNDS; round++) {
        const vl_argument given = donated_from(own->stream, 0, BLOCK, input_of(racer, round));
        answer got = {0};
        got.status = ops.run(raced, own, &given, 1, &results[racer][round], &got.error);
        expect_status(&got, VL_OK, "one of several runs at once");
    }
}

static void concurrent(void) {
    start_fixture_on_two();
    test_plan *plan = pipeline();
    add_probe(plan, 0, NULL, 0)->thunk->code = (vl_thunk_code){.execute = meet};
    raced = finish_pipeline(plan);
    for (int ordered = 0; ordered < 2; ordered++) {
        order_frees(ordered);
        arrived = 0;
        begin_request_log();
        race(run_rounds);
        for (int i = 0; i < RACERS * ROUNDS; i++) {
            vl_result *result = results[i / ROUNDS][i % ROUNDS];
            expect_bytes(output_at(result, AT(0)).pointer, BLOCK, input_of(i / ROUNDS, i % ROUNDS),
                         "the output of one of several runs at once");
            drop(result);
        }
        EXPECT(!blocks_still_held() && !lent.out, "several runs at once lost blocks or streams");
    }
    expect_no_race();
    need_both_devices();
}

const test_case sync_cases[] = {
    {"exec.sync.async", MUST, ALWAYS, async,
     "With an allocator that frees in stream order, a resolved run does not wait for the device."},
    {"exec.sync.blocking", MUST, ALWAYS, blocking,
     "With any other, the host waits before any free, and a failed wait is BACKEND."},
    {"exec.profile.time", MUST, ALWAYS, profile_time,
     "The compute time, when it is asked for, is at least 1 ns."},
    {"exec.concurrent", MUST, ALWAYS, concurrent,
     "Runs may overlap on any threads, streams and devices, and share no temp or output."},
    {0}};
