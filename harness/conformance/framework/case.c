#include "case.h"

#include "core/session.h"
#include "findings.h"
#include "trials.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

outcome *the_outcome;
_Atomic bool subject_is_stalled;
bool stops_at_any_finding;
static bool *child_ran_to_end;
static _Atomic bool has_left;

/* With nowhere to put a verdict, the exit alone would be taken for the subject's. */
static _Noreturn void give_up(const char *what) {
    if (vl_shim_session()) vl_session_fail(vl_shim_session(), errno);
    perror(what);
    exit(2);
}

static void *map_shared(int file, size_t bytes) {
    int flags = MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0);
    void *mapped = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    if (mapped == MAP_FAILED) give_up("vramlab: cannot map a case's outcome");
    return mapped;
}

/* Only a runner clears its own, and it has no more than these. */
static struct iovec shared[16];
static _Atomic size_t shared_count;

void *shared_with_children(size_t bytes) {
    void *mapped = map_shared(-1, bytes);
    const size_t index = shared_count++;
    if (index < VL_COUNT(shared)) shared[index] = (struct iovec){mapped, bytes};
    return mapped;
}

bool clear_shared_memory(void) {
    if (shared_count > VL_COUNT(shared)) return false;
    for (size_t i = 0; i < shared_count; i++) memset(shared[i].iov_base, 0, shared[i].iov_len);
    return true;
}

const char *in_session(const char *name) {
    static char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/%s", vl_shim_session()->directory, name);
    return path;
}

void cannot_write_in_session(void) {
    conclude("error", "cannot write in TMPDIR: %s", strerror(errno));
}

void open_outcome(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || (errno = posix_fallocate(file, 0, sizeof(outcome)))) give_up(path);
    the_outcome = map_shared(file, sizeof(outcome));
    child_ran_to_end = shared_with_children(sizeof(bool));
    the_outcome->process = (uint64_t)getpid();
    close(file);
}

bool is_leaving(void) { return has_left; }

/* Exit handlers run, so that coverage and sanitizers report; a subject's may hang, hence the alarm.
 */
static _Noreturn void leave(void) {
    sigset_t alarms; /* which are blocked if the verdict came from their handler */
    has_left = true;
    if (subject_is_stalled) _exit(0);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    signal(SIGALRM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
    alarm(3);
    exit(0);
}

bool is_finding(const char *verdict) {
    return !strcmp(verdict, "fail") || !strcmp(verdict, "crash") || !strcmp(verdict, "timeout");
}

void claim_verdict(void) {
    static atomic_flag claimed = ATOMIC_FLAG_INIT;
    static _Thread_local bool is_this_thread;
    if (!is_this_thread && atomic_flag_test_and_set(&claimed))
        for (;;) pause();
    is_this_thread = true;
}

static void record(const char *verdict, const char *kind, const char *check, const char *text,
                   bool is_last) {
    char message[sizeof the_outcome->message];
    if (the_outcome->verdict[0]) return;
    const bool located = the_outcome->activity[0] && strcmp(verdict, "pass") != 0 &&
                         strcmp(verdict, "unsupported") != 0;
    snprintf(message, sizeof message, located ? "%s (%s)" : "%s%.0s", text, the_outcome->activity);
    if (is_finding(verdict)) write_finding(verdict, kind, check, message);
    the_outcome->has_findings |= is_finding(verdict);
    if (!is_last) return;
    memcpy(the_outcome->message, message, sizeof message);
    snprintf(the_outcome->verdict, sizeof the_outcome->verdict, "%s", verdict);
}

void conclude_as(const char *verdict, const char *kind, const char *format, ...) {
    char text[1400];
    claim_verdict();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    record(verdict, kind, format, text, true);
    leave();
}

void report_as(const char *kind, const char *format, ...) {
    char text[1400];
    if (stops_at_any_finding) claim_verdict();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    record("fail", kind, format, text, stops_at_any_finding);
    if (stops_at_any_finding) leave();
}

void record_death(int wait_status) {
    const char *text = text_of("the process %s", ending_text(wait_status));
    record("crash", "crash", text, text, true);
}

void set_activity(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(the_outcome->activity, sizeof the_outcome->activity, format, arguments);
    va_end(arguments);
}

int fork_and_wait(void (*body)(const void *argument), const void *argument) {
    const uint64_t watchdog = the_outcome->watchdog;
    int status = 0;
    *child_ran_to_end = false;
    fflush(NULL);
    pid_t child = fork();
    if (child < 0) UNEXERCISED("cannot fork: %s", strerror(errno));
    if (child == 0) {
        the_outcome->watchdog = the_outcome->operation = the_outcome->holds = 0;
        the_outcome->process = (uint64_t)getpid();
        the_outcome->trials++;
        body(argument);
        *child_ran_to_end = true;
        exit(0);
    }
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    the_outcome->watchdog = watchdog;
    the_outcome->operation = 0;
    the_outcome->process = (uint64_t)getpid();
    return status;
}

int run_in_child(void (*body)(const void *argument), const void *argument) {
    const int status = fork_and_wait(body, argument);
    if (the_outcome->verdict[0]) leave();
    /* A subject that calls exit(0) in the middle has not passed. */
    if (status == 0 && !*child_ran_to_end)
        conclude_as("crash", "crash", "the subject ended the process");
    return status;
}

typedef struct isolated_body {
    void (*run)(const void *argument);
    const void *argument;
} isolated_body;

/* How the subject behaves in exit handlers is for the alloc.exit rules to judge. */
static void run_and_leave(const void *argument) {
    const isolated_body *body = argument;
    body->run(body->argument);
    *child_ran_to_end = true;
    leave();
}

void run_isolated(void (*body)(const void *argument), const void *argument) {
    const int status = fork_and_wait(run_and_leave, &(isolated_body){body, argument});
    if (the_outcome->verdict[0]) leave();
    if (*child_ran_to_end || excuse_death(status)) return;
    record_death(status);
    leave();
}

const char *text_of(const char *format, ...) {
    static _Thread_local char texts[16][768];
    static _Thread_local unsigned next;
    char *text = texts[next++ % VL_COUNT(texts)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof texts[0], format, arguments);
    va_end(arguments);
    return text;
}

const char *size_text(uint64_t bytes) {
    if (bytes == SIZE_MAX) return "SIZE_MAX bytes";
    if (bytes > SIZE_MAX - VL_GIB) return text_of("SIZE_MAX - %" PRIu64 " bytes", SIZE_MAX - bytes);
    if (bytes && bytes % VL_GIB == 0) return text_of("%" PRIu64 " GiB", bytes / VL_GIB);
    if (bytes && bytes % VL_MIB == 0) return text_of("%" PRIu64 " MiB", bytes / VL_MIB);
    return text_of("%" PRIu64 " byte%s", bytes, bytes == 1 ? "" : "s");
}

const char *ending_text(int wait_status) {
    if (WIFEXITED(wait_status)) return text_of("exited with code %d", WEXITSTATUS(wait_status));
    return text_of("was killed by signal %d (%s)", WTERMSIG(wait_status),
                   strsignal(WTERMSIG(wait_status)));
}
