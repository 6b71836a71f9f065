/* The out-of-memory report, and the report of buffers that move. */
#include "fixture.h"

enum { ALLOCATIONS = 20, ROLES = 4, SMALLEST = 3001, STEP = 37 };

static const vl_role roles[ROLES] = {VL_ROLE_TEMP, VL_ROLE_PARAMETER, VL_ROLE_LIVE_OUT,
                                     VL_ROLE_CONSTANT};
/* Any spelling of each role has these. */
static const char *const role_stems[ROLES] = {"temp", "param", "live", "const"};

static char report[8192];
static vl_argument arguments[ALLOCATIONS / ROLES];

/* Each has its own size, in no order of index or role, and no total is as small as one of them. */
static int rank_of(int allocation) { return allocation * 7 % ALLOCATIONS; }
static int64_t size_of(int allocation) {
    return SMALLEST + STEP * (ALLOCATIONS - rank_of(allocation));
}

static vl_executable *plan_of_twenty(void) {
    static const unsigned char content[SMALLEST + STEP * ALLOCATIONS];
    static const char *const symbols[] = {"a", "b", "c", "d", "e"};
    test_plan *plan = new_test_plan();
    for (int i = 0; i < ALLOCATIONS; i++) {
        const vl_role role = roles[i % ROLES];
        const size_t bytes = (size_t)size_of(i);
        const int nth = i / ROLES;
        add_allocation(plan, role, size_of(i));
        if (role == VL_ROLE_PARAMETER)
            arguments[nth] = borrowed(plan->allocations[i].parameter = nth, bytes, 0);
        if (role == VL_ROLE_CONSTANT)
            plan->constants[plan->plan.constant_count++] =
                (vl_constant){symbols[nth], content, bytes, i};
    }
    add_alias(plan, ROOT, 1, VL_ALIAS_MAY);
    options.report = report;
    options.report_bytes = sizeof report;
    return create_from(plan);
}

/* The line that `at` is in. */
static const char *line_at(const char *at) {
    while (at > report && at[-1] != '\n') at--;
    return text_of("%.*s", (int)strcspn(at, "\n"), at);
}

static const char *expect_totals(const char *from) {
    const char *last = from;
    for (int role = 0; role < ROLES; role++) {
        int64_t total = 0;
        for (int i = role; i < ALLOCATIONS; i += ROLES) total += size_of(i);
        const char *at = find_number(from, total);
        EXPECT(at && strcasestr(line_at(at), role_stems[role]),
               "the report lacks the total of a role: %lld bytes of \"%s\"", (long long)total,
               role_stems[role]);
        if (at > last) last = at;
    }
    return last;
}

static void expect_largest(const char *from, int limit) {
    const char *previous = from;
    for (int rank = 0; rank < ALLOCATIONS; rank++) {
        int i = 0;
        while (rank_of(i) != rank) i++;
        const char *at = find_number(from, size_of(i));
        EXPECT(rank < limit || !at, "the report lists more than its limit of %d allocations",
               limit);
        if (rank >= limit) continue;
        EXPECT(at, "the report lacks allocation %d, which is among the %d largest", i, limit);
        EXPECT(at > previous, "the report's allocations are not in descending order of size");
        EXPECT(find_number(line_at(at), i) && strcasestr(line_at(at), role_stems[i % ROLES]),
               "the report's line for allocation %d lacks its index or role: \"%s\"", i,
               line_at(at));
        previous = at;
    }
}

static void expect_report(vl_executable *executable, size_t refused, int limit) {
    memset(report, 0, sizeof report);
    fake_faults.refused = refused;
    fake_faults.refusal = VL_ERR_OOM;
    const answer got = try_run(executable, EACH_OF(arguments));
    report[sizeof report - 1] = '\0';
    expect_status(&got, VL_ERR_OOM, "a run whose allocator was out of memory");
    expect_in_message(&got, strstr(got.error.message, REFUSAL_TEXT), "what the allocator said");
    const char *cause = strstr(report, REFUSAL_TEXT);
    EXPECT(cause, "there is no report with the allocator's message");
    expect_largest(expect_totals(cause), limit);
}

static void verbose(void) {
    static const int limits[][2] = {{0, 15}, {VL_LIST_NONE, 0}, {3, 3}, {15, 15}, {99, 99}};
    start_fixture();
    vl_executable *executable = plan_of_twenty();
    for (size_t i = 0; i < VL_COUNT(limits); i++) {
        options.listed_allocations = limits[i][0];
        expect_report(executable, 1, limits[i][1]);
    }
    memset(report, '#', sizeof report);
    options.report_bytes = 100;
    try_run(executable, EACH_OF(arguments));
    EXPECT(memchr(report, 0, 100) && report[100] == '#', "the report overran the room for it");
}

static void every_site(void) {
    start_fixture();
    vl_executable *executable = plan_of_twenty();
    drop(run(executable, EACH_OF(arguments)));
    const size_t requests = requests_made();
    EXPECT(requests > 2 * ALLOCATIONS / ROLES,
           "it made too few requests to include a protective copy");
    for (size_t refused = 1; refused <= requests; refused++) {
        set_activity("request %zu of %zu was refused", refused, requests);
        expect_report(executable, refused, 15);
        fake_faults.refusal = refused % 2 ? VL_ERR_BACKEND : VL_ERR_UNSUPPORTED;
        const answer got = try_run(executable, EACH_OF(arguments));
        expect_status(&got, fake_faults.refusal, "a run whose allocator failed for another reason");
    }
}

enum { PARAMETER, TEMP, LIVE_OUT, WATCHED };

static unsigned moves[WATCHED];

static void note_move(void *unused, const vl_move *move) {
    static const char *const names[WATCHED] = {"parameter", "temp", "live-out"};
    (void)unused;
    EXPECT(move->allocation >= 0 && move->allocation < WATCHED &&
               !strcmp(move->module, "the_module") && !strcmp(move->role, names[move->allocation]),
           "a move was reported with the wrong module, index or role: '%s', %d, '%s'", move->module,
           move->allocation, move->role);
    moves[move->allocation]++;
}

static vl_executable *watched_plan(void) {
    test_plan *plan = new_test_plan();
    add_parameter(plan, 0, BLOCK / 2);
    add_allocation(plan, VL_ROLE_TEMP, BLOCK / 2);
    add_output(plan, ROOT, add_allocation(plan, VL_ROLE_LIVE_OUT, BLOCK / 2));
    add_constant(plan, "own", 64, 64, 1);
    add_copy(plan, 0, whole(plan, PARAMETER), whole(plan, TEMP));
    add_copy(plan, 0, whole(plan, TEMP), whole(plan, LIVE_OUT));
    options.on_move = note_move;
    options.watch_pointers = true;
    fake_faults.skew = 256;
    return create_from(plan);
}

/* `skewed` is TEMP, LIVE_OUT or 0, and `wanted` has a digit for each allocation's reports. */
static void expect_moves(vl_executable *executable, vl_argument given, size_t skewed,
                         const char *wanted, const char *what) {
    memset(moves, 0, sizeof moves);
    rewind_addresses();
    fake_faults.skewed = skewed;
    vl_result *result = run(executable, &given, 1);
    EXPECT(!strcmp(text_of("%u%u%u", moves[0], moves[1], moves[2]), wanted),
           "%s reported the parameter, the temp and the live-out %u, %u and %u times", what,
           moves[0], moves[1], moves[2]);
    expect_bytes(output_at(result, ROOT).pointer, BLOCK / 2, 1, "the output of a watched run");
    drop(result);
}

static void stable_report(void) {
    start_fixture();
    vl_argument first = borrowed(0, BLOCK, 1), second = borrowed(0, BLOCK, 1);
    mark_addresses();
    vl_executable *executable = watched_plan();
    expect_moves(executable, first, 0, "000", "the first run");
    expect_moves(executable, first, 0, "000", "a run in which nothing moved");
    expect_moves(executable, first, TEMP, "010", "a run whose temp moved");
    expect_moves(executable = watched_plan(), first, 0, "000", "the first run");
    expect_moves(executable, second, LIVE_OUT, "101", "a run whose parameter and live-out moved");
    expect_moves(executable = watched_plan(), first, 0, "000", "the first run");
    first.block.bytes--;
    expect_moves(executable, first, 0, "100", "a run whose parameter changed size");
}

static void stable_baseline(void) {
    start_fixture_on_two();
    vl_argument given[2];
    for (int device = 0; device < devices_in_use; device++) {
        given[device] = donated_from(main_stream(device), 0, BLOCK, 1);
        given[device].donated = false;
    }
    mark_addresses();
    vl_executable *executable = watched_plan();
    expect_moves(executable, given[0], 0, "000", "the first run");
    expect_moves(executable, given[0], TEMP, "010", "a run whose temp moved");
    expect_moves(executable, given[0], TEMP, "000",
                 "a run whose temp stayed where it had moved to");

    executable = watched_plan();
    options.watch_pointers = false;
    expect_moves(executable, given[0], 0, "000", "a run with no diagnostics");
    expect_moves(executable, given[0], TEMP, "000", "a run with no diagnostics");

    need_both_devices();
    executable = watched_plan();
    for (int i = 0; i < 4; i++) {
        options.stream = main_stream(i % 2);
        expect_moves(executable, given[i % 2], 0, "000", "a run on each of two devices in turn");
    }
}

const test_case report_cases[] = {
    {"exec.oom.verbose", MUST, ALWAYS, verbose,
     "Out-of-memory reports the allocator's message, the totals by role and the largest "
     "allocations."},
    {"exec.oom.every_site", MUST, ALWAYS, every_site,
     "Temps, live-outs and protective copies all give that report; other errors keep their "
     "status."},
    {"exec.stable.report", MUST, ALWAYS, stable_report,
     "With pointers watched, each run after the first reports each allocation that moved or "
     "changed size."},
    {"exec.stable.baseline", MUST, ALWAYS, stable_baseline,
     "The baseline is each device's latest run; watching is off by default and alters no result."},
    {0}};
