#include "crashes.h"

#include "base/thread_id.h"
#include "case.h"
#include "faults.h"
#include "trail.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* workflows/check/stalls.py sends the first. */
#define STALL_SIGNAL (SIGRTMAX - 4)
#define STACK_SIGNAL (SIGRTMAX - 5)

enum { NAP_MICROSECONDS = 500, NAPS_FOR_ANSWERS = 1000 };

static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
static struct sigaction earlier[SIGSYS + 1];
static _Atomic unsigned answers;

// NOLINTBEGIN(bugprone-signal-handler): the process ends here, and a deadline backs this up.
static void write_own_stack(const char *role, const char *title) {
    call_stack stack = {0};
    take_interrupted_stack(&stack);
    write_stack(role, title, &stack);
}

void write_crash_stack(void) {
    if (is_leaving()) return;
    write_own_stack("crash", "it ended");
    write_trail();
}

/* Once this returns, a fault comes again and meets the earlier handler. */
static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    write_crash_stack();
    sigaction(number, &earlier[number], NULL);
    if (info->si_code <= 0 || number == SIGTRAP || number == SIGSYS) raise(number);
}

static void on_exit_call(void) {
    if (operation_here()) write_crash_stack();
}

static void write_thread_stack(void) {
    write_own_stack("thread", operation_here()
                                  ? text_of("a thread in %s", operation_name(operation_here()))
                                  : "a thread");
}

static void on_stack_signal(int number) {
    (void)number;
    write_thread_stack();
    answers++;
    for (;;) pause(); /* an interrupted call must not let it go on */
}

/* Not with opendir(), since a stalled thread may hold malloc's lock. */
static unsigned signal_other_threads(void) {
    _Alignas(struct dirent64) char entries[4096];
    unsigned count = 0;
    const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (long length = 0;
         (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < length; at += ((struct dirent64 *)&entries[at])->d_reclen) {
            const long id = strtol(((struct dirent64 *)&entries[at])->d_name, NULL, 10);
            count += id && id != vl_thread_id() && !syscall(SYS_tgkill, getpid(), id, STACK_SIGNAL);
        }
    }
    return count;
}

void conclude_stalled(const char *verdict, const char *kind, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    subject_is_stalled = true;
    claim_verdict();
    the_outcome->stalls++;
    write_thread_stack();
    sigaction(STACK_SIGNAL, &(struct sigaction){.sa_handler = on_stack_signal}, NULL);
    const unsigned asked = signal_other_threads();
    for (int naps = 0; answers < asked && naps < NAPS_FOR_ANSWERS; naps++) usleep(NAP_MICROSECONDS);
    conclude_as(verdict, kind, "%s", message);
}

static void on_stall_signal(int number) {
    (void)number;
    if (is_leaving()) _exit(0);
    conclude_stalled("timeout", the_outcome->stall_kind, "%s", the_outcome->stall_message);
}
// NOLINTEND(bugprone-signal-handler)

void watch_for_crashes(void) {
    static char spare_stack[128 * VL_KIB]; /* for when it is the stack that has run out */
    const struct sigaction action = {.sa_sigaction = on_fatal_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < VL_COUNT(fatal); i++) sigaction(fatal[i], &action, &earlier[fatal[i]]);
    sigaction(STALL_SIGNAL, &(struct sigaction){.sa_handler = on_stall_signal}, NULL);
    atexit(on_exit_call);
}
