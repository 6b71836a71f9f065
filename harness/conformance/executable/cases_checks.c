/* What a run checks before it does anything. */
#include "fixture.h"

static bool names_version(const char *text, int major, int minor) {
    return strstr(text, text_of("%d.%d", major, minor)) || find_number(text, 10L * major + minor);
}

static void capability(void) {
    static const int steps[][2] = {{-1, 0}, {1, 0}, {0, 1}, {0, -1}};
    /* With a minor of 0 there would be no lower one to try. */
    if (simulated_machine()->compute_capability % 10 == 0)
        simulated_machine()->compute_capability++;
    start_fixture();
    const vl_plan *device = &new_test_plan()->plan;
    drop(run(create_from(new_test_plan()), NO_ARGUMENTS));
    for (size_t i = 0; i < VL_COUNT(steps); i++) {
        test_plan *other = new_test_plan();
        const int major = other->plan.major += steps[i][0],
                  minor = other->plan.minor += steps[i][1];
        if (minor < 0) continue;
        const answer got = try_run(create_from(other), NO_ARGUMENTS);
        expect_status(
            &got, VL_ERR_STATE,
            text_of("a %d.%d plan on a %d.%d device", major, minor, device->major, device->minor));
        expect_in_message(&got,
                          names_version(got.error.message, major, minor) &&
                              names_version(got.error.message, device->major, device->minor),
                          "both versions");
    }
}

enum { CAPABILITY, MISSING, SHORT, NULL_BUFFER, OVERLAP, NOT_DONATED, ONLY_BORROWS, REFUSALS };

static void refuse_before_any_work(int why) {
    static const char *const reasons[] = {"the capability",
                                          "a missing argument",
                                          "a short argument",
                                          "a null argument",
                                          "a donated buffer that overlaps another",
                                          "a borrowed must-alias",
                                          "a must-alias in the form that only borrows"};
    test_plan *plan = new_test_plan();
    add_text(plan);
    add_constant(plan, "own", 64, 64, 1);
    add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    add_alias(plan, AT(0), add_parameter(plan, 0, BLOCK), VL_ALIAS_MAY);
    add_parameter(plan, 1, BLOCK);
    add_alias(plan, AT(1), add_parameter(plan, 2, BLOCK), VL_ALIAS_MUST);
    plan->plan.major += why == CAPABILITY;
    vl_argument given[] = {borrowed(0, BLOCK, 1), donated(1, BLOCK, 2), donated(2, BLOCK, 3)};
    const vl_argument kept[] = {given[1], given[2]};
    given[2].block.bytes -= why == SHORT;
    given[2].donated = why != NOT_DONATED;
    if (why == NULL_BUFFER) given[2].block.pointer = NULL;
    if (why == OVERLAP) given[0].block = given[2].block;

    vl_executable *executable = create_from(plan);
    reset_calls();
    const answer got = why == ONLY_BORROWS ? try_run_borrowing(executable, EACH_OF(given))
                                           : try_run(executable, given, why == MISSING ? 2 : 3);
    EXPECT(got.status, "a run was not refused for %s", reasons[why]);
    const char *deed = calls_made(VL_ONLY(MODULE_LOAD))                 ? "loaded the module"
                       : requests_made() || calls_made(VL_ALLOC_POINTS) ? "allocated"
                       : calls_made(VL_ONLY(COPY) | VL_ONLY(MEMSET))    ? "copied"
                       : is_freed(kept[0].block.pointer) || is_freed(kept[1].block.pointer)
                           ? "freed a donated buffer"
                           : NULL;
    EXPECT(!deed, "it had %s before it refused a run for %s", deed, reasons[why]);
}

static void checks_first(void) {
    start_fixture();
    for (int why = 0; why < REFUSALS; why++) refuse_before_any_work(why);
}

static void bound(void) {
    const vl_allocation places[] = {
        {.parameter = 1, .index = AT(1, 0)}, {.parameter = 0}, {.parameter = 1, .index = AT(0)},
        {.parameter = 1, .index = AT(1, 1)}, {.parameter = 1}, {.parameter = 2, .index = AT(1, 1)}};
    enum { COUNT = VL_COUNT(places) };
    vl_argument given[COUNT];
    start_fixture();
    test_plan *plan = new_test_plan();
    for (size_t i = 0; i < COUNT; i++) {
        plan->allocations[add_parameter(plan, places[i].parameter, BLOCK)].index = places[i].index;
        given[COUNT - 1 - i] = borrowed(places[i].parameter, BLOCK, 0);
        given[COUNT - 1 - i].index = places[i].index;
    }
    const probe *log = add_probe_of_all(plan);
    vl_executable *executable = create_from(plan);
    for (int form = 0; form < 2; form++) {
        const answer got = (form ? try_run_borrowing : try_run)(executable, EACH_OF(given));
        expect_status(&got, VL_OK, "a run with a nested tuple");
        for (size_t i = 0; i < COUNT; i++)
            EXPECT(log->addresses[i] == given[COUNT - 1 - i].block.pointer,
                   "allocation %zu is not at the address of its argument", i);
        EXPECT(!requests_made() && !seen.copy_count, "a parameter was copied");
    }
}

static void null_buffer(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_parameter(plan, 0, 0);
    plan->allocations[add_parameter(plan, 3, BLOCK)].index = AT(5, 7);
    vl_executable *executable = create_from(plan);
    vl_argument given[] = {{.parameter = 0}, borrowed(3, BLOCK, 0)};
    given[1].index = AT(5, 7);
    answer got = try_run(executable, EACH_OF(given));
    expect_status(&got, VL_OK, "a run with a null buffer of no size");
    given[1].block.pointer = NULL;
    got = try_run(executable, EACH_OF(given));
    expect_status(&got, VL_ERR_STATE, "a run with a null buffer that has a size");
    const char *message = got.error.message;
    expect_in_message(&got,
                      find_number(message, 3) && find_number(message, 5) && find_number(message, 7),
                      "parameter 3 and its index {5, 7}");
}

static void shape(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    add_parameter(plan, 0, BLOCK);
    plan->allocations[add_parameter(plan, 1, BLOCK)].index = AT(1);
    vl_executable *executable = create_from(plan);
    vl_argument given[] = {borrowed(0, BLOCK + 1, 0), borrowed(1, BLOCK, 0)};
    answer got = try_run(executable, given, 1);
    expect_status(&got, VL_ERR_INVALID, "a run with too few arguments");
    given[1].index = AT(0);
    got = try_run(executable, EACH_OF(given));
    expect_status(&got, VL_ERR_INVALID, "a run that lacks a shape index");
    given[1].index = AT(1);
    drop(run(executable, EACH_OF(given)));
    given[1].block.bytes--;
    got = try_run(executable, EACH_OF(given));
    expect_status(&got, VL_ERR_INVALID, "a run with a buffer one byte short");
}

static vl_argument part_of(vl_argument argument, int32_t parameter, size_t offset, size_t bytes) {
    argument.parameter = parameter;
    argument.block.pointer = (char *)argument.block.pointer + offset;
    argument.block.bytes = bytes;
    argument.donated = false;
    return argument;
}

static void double_donation(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int32_t i = 0; i < 3; i++) add_parameter(plan, i, 16);
    vl_executable *executable = create_from(plan);
    const vl_argument apart = borrowed(1, BLOCK, 0);
    for (unsigned donors = 0; donors < 8; donors++) {
        const size_t offset = donors & 4 ? BLOCK - 16 : 0;
        vl_argument first = donated(0, BLOCK, 0), last = part_of(first, 2, offset, BLOCK - offset);
        first.donated = donors & 1;
        last.donated = donors & 2;
        const answer got = try_run(executable, ARGUMENTS(first, apart, last));
        expect_status(&got, donors & 3 ? VL_ERR_INVALID : VL_OK,
                      text_of("a run with %s buffer, %s and then %s,",
                              offset ? "the end of another argument's" : "one",
                              first.donated ? "donated" : "borrowed",
                              last.donated ? "donated" : "borrowed"));
    }
    const vl_argument donor = donated(0, BLOCK, 0);
    const answer got = try_run(executable, ARGUMENTS(donor, apart, part_of(donor, 2, BLOCK, 16)));
    expect_status(&got, VL_OK, "a run with a buffer that starts where a donated one ends");
}

static void expect_misaligned(const answer *got, const char *what, int allocation, int alignment,
                              const void *address) {
    const char *message = got->error.message;
    expect_status(got, VL_ERR_INVALID, text_of("a run with a misaligned %s", what));
    expect_in_message(got,
                      find_number(message, allocation) && find_number(message, alignment) &&
                          (strcasestr(message, text_of("%lx", (uintptr_t)address)) ||
                           find_number(message, (intptr_t)address)),
                      "the allocation, the alignment and the address");
}

static void alignment(void) {
    start_fixture();
    test_plan *plan = new_test_plan();
    for (int i = 0; i < 11; i++) add_allocation(plan, VL_ROLE_THREAD_LOCAL, 0);
    const int32_t parameter = add_parameter(plan, 0, 64);
    const int32_t temp = add_allocation(plan, VL_ROLE_TEMP, BLOCK);
    add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK));
    vl_executable *executable = create_from(plan);
    const vl_argument block = borrowed(0, BLOCK, 0), odd = part_of(block, 0, 8, 64);
    drop(run(executable, ARGUMENTS(part_of(block, 0, 16, 64))));
    answer got = try_run(executable, &odd, 1);
    expect_misaligned(&got, "parameter", parameter, 16, odd.block.pointer);
    for (int i = 0; i < 4; i++) {
        fake_faults.skewed = 1 + i % 2;
        fake_faults.skew = i < 2 ? 16 : 128;
        got = try_run(executable, &block, 1);
        expect_misaligned(&got, i % 2 ? "live-out" : "temp", temp + i % 2, 256,
                          block_of_run(i % 2)->pointer);
    }
}

const test_case check_cases[] = {
    {"exec.cc.exact", MUST, ALWAYS, capability,
     "A device of another major or minor capability is STATE, with both in the message."},
    {"exec.check.first", MUST, ALWAYS, checks_first,
     "The capability and the arguments are checked before any load, allocation, copy or free."},
    {"exec.param.bound", MUST, ALWAYS, bound,
     "A parameter is the caller's buffer at that number and shape index, with no copy."},
    {"exec.param.null", MUST, ALWAYS, null_buffer,
     "A null buffer is STATE and is named, unless it has no size."},
    {"exec.param.shape", MUST, ALWAYS, shape,
     "A missing argument or shape index, or too small a buffer, is INVALID."},
    {"exec.param.double_donation", MUST, ALWAYS, double_donation,
     "A donated buffer that overlaps another argument is INVALID; borrowed ones may overlap."},
    {"exec.align", MUST, ALWAYS, alignment,
     "A parameter off 16 bytes, or another buffer off 256, is INVALID and is named."},
    {0}};
