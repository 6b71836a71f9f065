#include "fixture.h"

#include "conformance/framework/held_resources.h"

#include <unistd.h>

enum { OWN_BYTES = 384, IN_TABLE = 0x31, IN_OWN = 0x32, PEEK = 64 };

/* Allocation 0 is a variable of the module, and 1 is not. */
static test_plan *with_both_kinds(void) {
    test_plan *made = new_test_plan();
    add_text(made);
    add_constant(made, TABLE, TABLE_BYTES, TABLE_BYTES, IN_TABLE);
    add_constant(made, "own", OWN_BYTES, OWN_BYTES, IN_OWN);
    return made;
}

static void expect_both_kinds(const answer *resolved) {
    expect_bytes(constant_at(resolved, 0), TABLE_BYTES, IN_TABLE, "the module's constant");
    expect_bytes(constant_at(resolved, 1), OWN_BYTES, IN_OWN, "the allocated constant");
}

/* Gives output {allocation} the constant's first bytes, as a thunk reads them. */
static void add_peek(test_plan *to, int32_t constant) {
    const int32_t copy = add_allocation(to, VL_ROLE_LIVE_OUT, PEEK);
    add_copy(to, 0, (vl_slice){constant, 0, PEEK}, whole(to, copy));
    add_output(to, AT(constant), copy);
}

static void expect_peek(const vl_result *result, int32_t constant, int value) {
    expect_bytes(output_at(result, AT(constant)).pointer, PEEK, value,
                 "what a thunk read from a constant");
}

static vl_executable *raced;
static answer racers_answers[RACERS];

static int load_slowly(const vl_event *event) {
    if (event->point == VL_POINT_MODULE_LOAD) usleep(20000);
    return 0;
}

static void run_first(int racer, const vl_run_options *own) {
    answer *got = &racers_answers[racer];
    got->status = ops.run(raced, own, NO_ARGUMENTS, &got->result, &got->error);
}

static void once(void) {
    static const vl_watcher watcher = {.before = load_slowly};
    start_fixture_on_two();
    test_plan *plan = with_both_kinds();
    add_peek(plan, 0);
    add_peek(plan, 1);
    raced = create_from(plan);
    add_watcher(&watcher);
    race(run_first);
    const unsigned devices = (unsigned)devices_in_use;
    for (int i = 0; i < RACERS; i++) expect_status(&racers_answers[i], VL_OK, "a racing first run");
    EXPECT(seen.loads == devices, "the module was loaded %u times for %u devices", seen.loads,
           devices);
    EXPECT(copies_of_size(TABLE_BYTES) == devices && copies_of_size(OWN_BYTES) == devices,
           "the constants were uploaded %u and %u times for %u devices",
           copies_of_size(TABLE_BYTES), copies_of_size(OWN_BYTES), devices);
    for (int i = 0; i < RACERS; i++) {
        expect_peek(racers_answers[i].result, 0, IN_TABLE);
        expect_peek(racers_answers[i].result, 1, IN_OWN);
    }
    need_both_devices();
}

static void no_code(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_peek(plan, add_constant(plan, "own", OWN_BYTES, OWN_BYTES, IN_OWN));
    const answer got = try_run(create_from(plan), NO_ARGUMENTS);
    EXPECT(!calls_made(VL_ONLY(MODULE_LOAD)), "it loaded a module for a plan with no code");
    expect_status(&got, VL_OK, "a run of a plan with no code");
    for (unsigned form = 1; form <= 3; form++) {
        plan = new_test_plan();
        if (form & 1) add_text(plan);
        if (form & 2) add_binary(plan);
        add_constant(plan, form & 2 ? ONLY_IN_BINARY : ONLY_IN_TEXT, PRESET_BYTES, 0, 0);
        add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, PEEK));
        add_stamp(plan, 0, 1, 0x33);
        const answer ran = try_run(create_from(plan), NO_ARGUMENTS);
        expect_status(&ran, VL_OK,
                      form & 2 ? "a run that needs a variable of the binary" : "a run from text");
        EXPECT(seen.loads == form, "it did not load exactly one module for an executable");
        if (!is_simulated())
            expect_bytes(output_at(ran.result, ROOT).pointer, PEEK, 0x33, "the kernel's output");
    }
}

/* A fault that the plan alone shows may be found at creation. */
static void expect_unresolvable(const test_plan *bad, const char *what) {
    answer got = try_create_from(bad);
    if (!got.status) got = try_run(got.executable, NO_ARGUMENTS);
    expect_status(&got, VL_ERR_INVALID, what);
}

static void symbol(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_text(plan);
    add_constant(plan, TABLE, TABLE_BYTES, TABLE_BYTES, IN_TABLE);
    add_constant(plan, PRESET, PRESET_BYTES, 0, 0);
    add_peek(plan, 0);
    vl_executable *executable = create_from(plan);
    const answer resolved = resolve(executable);
    EXPECT(!holder_of((uintptr_t)constant_at(&resolved, 0)),
           "a constant that the module defines was given a buffer of its own");
    EXPECT(seen.copy_count == 1 && !calls_made(VL_ONLY(MEMSET)),
           "it made %u uploads for one constant with content and one without", seen.copy_count);
    if (!is_simulated()) /* which reads no initialisers */
        expect_bytes(constant_at(&resolved, 1), PRESET_BYTES, PRESET_BYTE, "a preset variable");
    expect_peek(run(executable, NO_ARGUMENTS), 0, IN_TABLE);

    plan = new_test_plan();
    add_text(plan);
    add_constant(plan, TABLE, TABLE_BYTES, TABLE_BYTES + 1, IN_TABLE);
    expect_unresolvable(plan, "content one byte larger than its variable");
}

static void allocated(void) {
    start_fixture();
    for (int has_code = 0; has_code < 2; has_code++) {
        test_plan *plan = new_test_plan();
        if (has_code) add_text(plan);
        add_peek(plan, add_constant(plan, "own", OWN_BYTES, OWN_BYTES, IN_OWN + has_code));
        vl_executable *executable = create_from(plan);
        const answer resolved = resolve(executable);
        expect_bytes(constant_at(&resolved, 0), OWN_BYTES, IN_OWN + has_code, "the constant");
        expect_peek(run(executable, NO_ARGUMENTS), 0, IN_OWN + has_code);
        plan->constants[0] = (vl_constant){.symbol = "own"};
        expect_unresolvable(plan, "a constant with no variable and no content");
        plan->plan.constant_count = 0;
        expect_unresolvable(plan, "a constant allocation that no constant names");
    }
}

static void *address_of_own(vl_executable **made, const char *name, size_t bytes, int last_byte) {
    test_plan *plan = new_test_plan();
    add_peek(plan, add_constant(plan, name, (int64_t)bytes, bytes, IN_OWN));
    plan->contents[0][bytes - 1] = (unsigned char)last_byte;
    const answer resolved = resolve(*made = create_from(plan));
    return constant_at(&resolved, 0);
}

static void shared(void) {
    vl_executable *made[5];
    start_fixture_on_two();
    const void *first = address_of_own(&made[0], "one", OWN_BYTES, IN_OWN);
    EXPECT(address_of_own(&made[1], "another", OWN_BYTES, IN_OWN) == first,
           "two executables have a buffer each for the same bytes");
    EXPECT(address_of_own(&made[2], "one", OWN_BYTES, 0) != first &&
               address_of_own(&made[3], "one", OWN_BYTES + 1, IN_OWN) != first,
           "constants with different bytes share a buffer");
    options.stream = main_stream(devices_in_use - 1);
    EXPECT(address_of_own(&made[4], "one", OWN_BYTES, IN_OWN) != first || devices_in_use < 2,
           "two devices share a constant's buffer");
    options.stream = main_stream(0);
    dispose_of(made[0]);
    EXPECT(holder_of((uintptr_t)first), "a shared constant was freed before its last user went");
    vl_result *result = run(made[1], NO_ARGUMENTS);
    expect_peek(result, 0, IN_OWN);
    drop(result);
    for (size_t i = 1; i < VL_COUNT(made); i++) dispose_of(made[i]);
    EXPECT(!bytes_held(), "%s of constants outlived their last user", size_text(bytes_held()));
    need_both_devices();
}

static void map(void) {
    start_fixture();
    test_plan *plan = with_both_kinds();
    add_constant(plan, SPARE, 0, SPARE_BYTES, 0x34);
    add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    const probe *log = add_probe_of_all(plan);
    vl_executable *executable = create_from(plan);
    const answer first = resolve(executable);
    EXPECT(first.map_count == 2, "the map has %zu entries for 2 constants with an allocation",
           first.map_count);
    expect_both_kinds(&first);
    EXPECT(copies_of_size(SPARE_BYTES), "a constant with no allocation was never initialised");
    for (unsigned i = 0; i < vl_min(seen.copy_count, VL_COUNT(seen.copies)); i++) {
        if (seen.copies[i].bytes == SPARE_BYTES)
            expect_bytes((void *)seen.copies[i].to, SPARE_BYTES, 0x34, "the unmapped constant");
    }
    const void *addresses[] = {constant_at(&first, 0), constant_at(&first, 1)};
    const answer second = resolve(executable);
    drop(run(executable, NO_ARGUMENTS));
    for (int32_t i = 0; i < 2; i++)
        EXPECT(constant_at(&second, i) == addresses[i] && log->addresses[i] == addresses[i],
               "a constant's address changed after the first resolution");
}

static stream_hold last_upload;

/* Whichever stream the subject uploads on. */
static int hold_uploads(const vl_event *event) {
    if (event->point == VL_POINT_COPY) last_upload = hold_stream((void *)event->stream);
    return 0;
}

static void ready(void) {
    static const vl_watcher watcher = {.before = hold_uploads};
    start_fixture();
    add_watcher(&watcher);
    for (int in_module = 0; in_module < 2; in_module++) {
        test_plan *plan = new_test_plan();
        add_text(plan);
        add_constant(plan, in_module ? TABLE : "own", TABLE_BYTES, TABLE_BYTES, IN_TABLE);
        last_upload = 0;
        const answer resolved = resolve(create_from(plan));
        EXPECT(!last_upload || !is_held(last_upload),
               "resolution returned before its upload ended");
        expect_bytes(constant_at(&resolved, 0), TABLE_BYTES, IN_TABLE, "the constant");
        if (!last_upload)
            UNEXERCISED("it filled the constant with no copy that could be held back");
    }
}

static void expect_nothing_kept(const char *after) {
    EXPECT(seen.loads == seen.unloads, "%s left %d modules loaded", after,
           (int)(seen.loads - seen.unloads));
    EXPECT(!bytes_held(), "%s kept %s of constants", after, size_text(bytes_held()));
}

static test_plan *swept;

static void resolve_under_faults(void) {
    vl_executable *executable = create_from(swept);
    begin_faults();
    answer got = try_resolve(executable, options.stream);
    if (!end_faults()) expect_status(&got, VL_OK, "a resolution with no fault");
    if (got.status) {
        expect_nothing_kept("a failed resolution");
        got = try_resolve(executable, options.stream);
        expect_status(&got, VL_OK, "the resolution after a failed one");
    }
    expect_both_kinds(&got);
    dispose_of(executable);
    expect_nothing_kept("destroying the executable");
}

static void failure(void) {
    start_fixture();
    swept = with_both_kinds();
    add_constant(swept, "another", PEEK, PEEK, 0x35);
    sweep_faults(SWEPT_POINTS | WAIT_POINTS, resolve_under_faults);
    add_constant(swept, "nowhere", 0, 0, 0);
    const answer made = try_create_from(swept);
    for (int round = 0; round < 2 && !made.status; round++) {
        EXPECT(try_resolve(made.executable, options.stream).status,
               "a plan was resolved though one constant has no variable and no content");
        expect_nothing_kept("a resolution that failed at its last lookup");
    }
}

static int refuse_early_unload(const vl_event *event) {
    EXPECT(event->point != VL_POINT_MODULE_UNLOAD || !fake_faults.guard ||
               !is_held(fake_faults.guard),
           "it unloaded the module while a run's work was pending");
    return 0;
}

static void lifetime(void) {
    static const vl_watcher watcher = {.before = refuse_early_unload};
    start_fixture();
    test_plan *plan = with_both_kinds();
    add_peek(plan, 1);
    vl_executable *executable = create_from(plan);
    const answer resolved = resolve(executable);
    const uint64_t held = bytes_held();
    for (int i = 0; i < 20; i++) drop(run(executable, NO_ARGUMENTS));
    EXPECT(!seen.unloads && bytes_held() >= held, "a run gave back a module or a constant");
    expect_both_kinds(&resolved);
    dispose_of(executable);
    expect_nothing_kept("destroying the executable");

    /* With no allocated constant, as cudaFree would do the waiting for it. */
    plan->plan.constant_count = 1;
    plan->allocations[1].role = VL_ROLE_TEMP;
    order_frees(true);
    add_watcher(&watcher);
    drop(run(executable = create_from(plan), NO_ARGUMENTS));
    fake_faults.guard = hold_stream(options.stream);
    drop(run(executable, NO_ARGUMENTS));
    dispose_of(executable);
    EXPECT(!is_held(fake_faults.guard), "destroying the executable did not wait for its work");
    expect_nothing_kept("destroying the executable");
}

const test_case constant_cases[] = {
    {"exec.const.once", MUST, ALWAYS, once,
     "The module is loaded and the constants uploaded once on each device, whatever the stream or "
     "thread."},
    {"exec.const.no_code", MUST, ALWAYS, no_code,
     "A plan with no code loads no module, and a binary is preferred to text."},
    {"exec.const.symbol", MUST, ALWAYS, symbol,
     "A constant that the module defines is that variable, filled only if it has content that "
     "fits."},
    {"exec.const.allocated", MUST, ALWAYS, allocated,
     "Any other is allocated and filled; one with no content, or an unnamed allocation, is "
     "INVALID."},
    {"exec.const.shared", MUST, ALWAYS, shared,
     "Allocated constants with the same bytes share a buffer on each device, until its last user "
     "goes."},
    {"exec.const.map", MUST, ALWAYS, map,
     "The map has exactly the constants with an allocation and never changes; the rest are filled "
     "too."},
    {"exec.const.ready", MUST, ALWAYS, ready, "Uploads end before resolution returns."},
    {"exec.const.failure", MUST, ALWAYS, failure,
     "A failed resolution keeps no module or buffer, and the next starts again."},
    {"exec.const.lifetime", MUST, ALWAYS, lifetime,
     "Runs never free constants; destruction waits for queued work, and unloads each module once."},
    {0}};
