#include "crashes.h"

#include "base/util.h"
#include "findings.h"
#include "native_stack.h"
#include "process.h"
#include "python_stack.h"

#include <unistd.h>

static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};

static vl_sigaction *real_sigaction;
static struct sigaction wanted[SIGSYS + 1]; /* what the program takes to be in force */
static pid_t owner; /* a child of vfork() shares our memory, but not our handlers */

static void count(int number, bool uses_cuda, int change) {
    if (change > 0) vl_the_session->crash_signal = number;
    vl_the_session->crashes += change;
    if (uses_cuda) vl_the_session->cuda_crashes += change;
}

/* A handler that returns has mended the fault, as those of virtual machines do, or else the fault
 * comes again. But abort() goes on to kill the process. */
static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    const struct sigaction action = wanted[number];
    const bool uses_cuda = vl_self.joined;
    count(number, uses_cuda, 1);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
        real_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
        return;
    }
    if ((unsigned)action.sa_flags & SA_RESETHAND) wanted[number].sa_handler = SIG_DFL;
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(number, info, context);
    else
        action.sa_handler(number);
    if (number != SIGABRT) count(number, uses_cuda, -1);
}

bool vl_crashes_watch(int number) {
    for (size_t i = 0; real_sigaction && i < VL_COUNT(fatal); i++) {
        if (fatal[i] == number) return owner == getpid();
    }
    return false;
}

int vl_crashes_set_action(int number, const struct sigaction *action, struct sigaction *before) {
    const struct sigaction present = wanted[number];
    if (action) {
        struct sigaction ours = wanted[number] = *action;
        if (action->sa_handler != SIG_IGN) {
            ours.sa_sigaction = on_fatal_signal;
            ours.sa_flags = (int)((unsigned)ours.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
            if (action->sa_handler == SIG_DFL) ours.sa_flags |= SA_ONSTACK;
        }
        real_sigaction(number, &ours, NULL);
    }
    if (before) *before = present;
    return 0;
}

/* Taking a stack is not safe in a handler, but the process is about to be killed. */
static void on_stall(int number) {
    (void)number;
    if (!vl_self.joined && !(vl_the_session->explains && vl_python_find())) return;
    vl_native_stack_cross_signals();
    const uint32_t stack = vl_stack_here();
    vl_process_lock();
    vl_capture_append(&vl_self.writer, VL_RECORD_STALL, &stack, sizeof stack);
    vl_process_unlock();
    /* An interrupted call must not let a trial go on. A run is sent SIGTERM, and may clean up. */
    while (!vl_the_session->explains) pause();
}

void vl_crashes_note_fork(void) { owner = getpid(); }

void vl_watch_for_crashes(vl_sigaction *real) {
    static char spare_stack[64 * VL_KIB]; /* for when it is the stack that has run out */
    stack_t present_stack;
    if (sigaltstack(NULL, &present_stack) == 0 && present_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    real_sigaction = real;
    vl_crashes_note_fork();
    pthread_atfork(NULL, NULL, vl_crashes_note_fork);
    for (size_t i = 0; i < VL_COUNT(fatal); i++) {
        struct sigaction present;
        if (real(fatal[i], NULL, &present) == 0) vl_crashes_set_action(fatal[i], &present, NULL);
    }
    real(VL_STALL_SIGNAL, &(struct sigaction){.sa_handler = on_stall, .sa_flags = SA_RESTART},
         NULL);
}
