/* The checked allocator's two variables. They are read once, so each setting gets a process. */
#include "checked_subject.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LIMIT_VARIABLE "C2H_DEVICE_MEMORY_LIMIT"
#define DEBUG_VARIABLE "C2H_DEBUG_CHECKED_ALLOC_FAILURES"
#define USED (32 * VL_MIB)

/* A device of USED + ROOM bytes, of which another user has USED. */
static void start_with_limit(uint64_t limit) {
    start_cuda();
    occupy(USED);
    leave_room(ROOM);
    setenv(LIMIT_VARIABLE, text_of("%llu", (unsigned long long)limit), 1);
}

static void limit(void) {
    start_with_limit(USED + 64 * VL_MIB);
    expect_granted(48 * VL_MIB, "with the limit 64 MiB above what is used");
    expect_refused_early(48 * VL_MIB + 1, "with the limit 64 MiB above what is used");
}

static void limit_below_use(const void *unused) {
    (void)unused;
    start_with_limit(USED - 1);
    expect_refused_early(1, "with more in use than the limit");
}

static void limit_above_total(const void *unused) {
    (void)unused;
    start_with_limit(2 * (USED + ROOM));
    expect_granted(ROOM - MARGIN, "with a limit of twice the device");
    expect_refused_early(ROOM - MARGIN + 1, "with a limit of twice the device");
}

static void clamp(void) {
    run_isolated(limit_below_use, NULL);
    run_isolated(limit_above_total, NULL);
}

typedef struct setting {
    const char *variable, *value;
} setting;

static void expect_invalid(const void *argument) {
    const setting *bad = argument;
    setenv(bad->variable, bad->value, 1);
    vl_status status = ask_device(1000, 1);
    EXPECT(status == VL_ERR_INVALID, "%s=%s should be INVALID, but gave %s", bad->variable,
           bad->value, vl_status_name(status));
    EXPECT(strstr(checked_error.message, bad->variable),
           "the message for a bad %s does not name it", bad->variable);
}

static void expect_no_limit_for_good(const void *value) {
    setenv(LIMIT_VARIABLE, value, 1);
    setenv(DEBUG_VARIABLE, "", 1);
    leave_room(ROOM);
    expect_granted(ROOM - MARGIN, text_of("with " LIMIT_VARIABLE "='%s'", (const char *)value));
    setenv(LIMIT_VARIABLE, "1", 1);
    setenv(DEBUG_VARIABLE, "abc", 1);
    expect_granted(ROOM - MARGIN, "with the variables changed after they were read");
}

static void environment(void) {
    static const char *const malformed[] = {"8G", "-1", "abc", "1e9", "18446744073709551616",
                                            " 1", "+1", "0x10"};
    static const char *const unlimited[] = {"", "0", "18446744073709551615"};
    for (size_t i = 0; i < VL_COUNT(malformed); i++) {
        run_isolated(expect_invalid, &(setting){LIMIT_VARIABLE, malformed[i]});
        run_isolated(expect_invalid, &(setting){DEBUG_VARIABLE, malformed[i]});
    }
    for (size_t i = 0; i < VL_COUNT(unlimited); i++)
        run_isolated(expect_no_limit_for_good, unlimited[i]);
}

typedef struct output {
    int writes;
    char text[2048];
} output;

/* Asks for `bytes` with the stream sent to a socket that keeps each write apart. */
static output output_of_request(int stream, uint64_t bytes) {
    output seen = {0};
    int ends[2], saved = dup(stream);
    if (saved < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends))
        UNEXERCISED("cannot redirect the subject's output");
    dup2(ends[0], stream);
    ask_device(bytes, 1);
    fflush(NULL);
    dup2(saved, stream);
    for (size_t length = 0;; seen.writes++) {
        char piece[1024];
        ssize_t got = read(ends[1], piece, sizeof piece);
        if (got <= 0) break;
        size_t kept = vl_min((size_t)got, sizeof seen.text - 1 - length);
        memcpy(seen.text + length, piece, kept);
        length += kept;
    }
    close(saved);
    close(ends[0]);
    close(ends[1]);
    return seen;
}

static void expect_reports(const void *value) {
    const int expected = !strcmp(value, "7");
    setenv(DEBUG_VARIABLE, value, 1);
    leave_room(ROOM);
    set_activity(DEBUG_VARIABLE "='%s'", (const char *)value);
    for (int refusal = 0; refusal < 2; refusal++) {
        int writes = output_of_request(STDERR_FILENO, ROOM).writes;
        EXPECT(writes == expected, "a refusal should make %d write to stderr, but made %d",
               expected, writes);
    }
    EXPECT(!output_of_request(STDOUT_FILENO, ROOM).writes, "a refusal wrote to stdout");
    EXPECT(!output_of_request(STDERR_FILENO, 1000).writes,
           "a request that succeeded wrote to stderr");
    fail_all(VL_ALLOC_POINTS, 0);
    EXPECT(!output_of_request(STDERR_FILENO, 1000).writes,
           "a failure of cudaMalloc itself wrote to stderr");
}

static void debug(void) {
    run_isolated(expect_reports, "7");
    run_isolated(expect_reports, "0");
    run_isolated(expect_reports, "");
}

static void expect_figure(const char **rest, const char *label, uint64_t bytes) {
    const char *figure = text_of("%s: %.6g GiB", label, (double)bytes / (double)VL_GIB);
    const char *found = strstr(*rest, figure);
    EXPECT(found, "the report lacks '%s', or has it out of order:\n%s", figure, *rest);
    *rest = found;
}

static void expect_content(const void *argument) {
    const uint64_t limit = *(const uint64_t *)argument, bytes = ROOM + 12345;
    const uint64_t total = limit ? limit : USED + ROOM;
    setenv(DEBUG_VARIABLE, "1", 1);
    start_with_limit(limit);
    const output report = output_of_request(STDERR_FILENO, bytes);
    const char *rest = report.text;
    EXPECT(strstr(rest, "free device memory") && strstr(rest, "insufficient"),
           "the report does not say that free device memory is insufficient:\n%s", rest);
    if (limit) {
        EXPECT(strstr(rest, text_of(LIMIT_VARIABLE ": %llu\n", (unsigned long long)limit)),
               "the report does not give the limit's variable and value:\n%s", rest);
    } else {
        EXPECT(!strstr(rest, LIMIT_VARIABLE), "the report names a limit though none is set:\n%s",
               rest);
    }
    expect_figure(&rest, "total", total);
    expect_figure(&rest, "free", total - USED);
    expect_figure(&rest, "requested", bytes);
    expect_figure(&rest, "padded", bytes + MARGIN);
}

static void debug_content(void) {
    run_isolated(expect_content, &(uint64_t){0});
    run_isolated(expect_content, &(uint64_t){USED + 100 * VL_MIB + 1});
}

const test_case checked_settings_cases[] = {
    {"checked.limit", MUST, ALWAYS, limit,
     "C2H_DEVICE_MEMORY_LIMIT is the device's size, and all that is in use counts against it."},
    {"checked.limit.clamp", MUST, ALWAYS, clamp,
     "Nothing is free when more than the limit is in use, and a limit above the device adds no "
     "room."},
    {"checked.env", MUST, ALWAYS, environment,
     "Both variables are read once, and anything but decimal digits is INVALID and is named."},
    {"checked.debug", MUST, ALWAYS, debug,
     "With debugging on, each refusal writes one whole report to stderr, and nothing else does."},
    {"checked.debug.content", MUST, ALWAYS, debug_content,
     "The report gives the cause, any limit, and total, free, requested and padded in GiB."},
    {0}};
