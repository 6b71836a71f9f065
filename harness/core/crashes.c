#include "crashes.h"

#include "base/util.h"
#include "process.h"

#include <signal.h>

static void note_crash(int number) {
    vl_the_session->crash_signal = number;
    vl_the_session->crashes++;
    signal(number, SIG_DFL);
    raise(number);
}

void vl_watch_for_crashes(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    static char spare_stack[64 * VL_KIB]; /* for when it is the stack that has run out */
    stack_t present_stack;
    if (sigaltstack(NULL, &present_stack) == 0 && present_stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
    for (size_t i = 0; i < VL_COUNT(fatal); i++) {
        struct sigaction present;
        if (sigaction(fatal[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
            sigaction(fatal[i],
                      &(struct sigaction){.sa_handler = note_crash, .sa_flags = SA_ONSTACK}, NULL);
    }
}
