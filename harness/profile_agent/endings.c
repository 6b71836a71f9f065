/* The ways in which a process ends: exit(), _exit() and a signal. */
#include "agent.h"

#include "base/util.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void on_exit_call(void) { end_trace(true); }

static void on_signal(int number) {
    const int saved_errno = errno;
    struct sigaction present;
    /* A handler that the program set later may pass the signal on to this one, and live. */
    if (sigaction(number, NULL, &present) == 0 && present.sa_handler == on_signal) {
        end_trace(false); // NOLINT(bugprone-signal-handler): it only posts and waits
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved_errno;
}

void watch_for_ending(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE,  SIGILL, SIGTRAP,
                                SIGSYS,  SIGHUP, SIGINT,  SIGQUIT, SIGTERM};
    atexit(on_exit_call);
    at_quick_exit(on_exit_call);
    for (size_t i = 0; i < VL_COUNT(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    }
}

/* Python's worker processes end this way. */
// NOLINTBEGIN(bugprone-reserved-identifier)
VL_API void _exit(int status) {
    end_trace(true);
    for (;;) syscall(SYS_exit_group, status);
}

VL_API void _Exit(int status) { _exit(status); }
// NOLINTEND(bugprone-reserved-identifier)
