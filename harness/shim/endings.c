/* The C library's functions that decide how a process ends. The shim is preloaded, so it stands
 * before them. */
#include "shim.h"

#include "core/crashes.h"
#include "core/facts.h"
#include "core/process.h"
#include "core/sticky_errors.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* These are found ahead of time, since they are called in handlers, where dlsym() is not safe. */
static vl_sigaction *next_sigaction;
static __typeof__(&signal) next_signal, next_sysv_signal;
static void (*next_exit)(int status);

static void find_next(void) {
    if (next_exit) return;
    next_sigaction = (vl_sigaction *)dlsym(RTLD_NEXT, "sigaction");
    next_signal = (__typeof__(&signal))dlsym(RTLD_NEXT, "signal");
    next_sysv_signal = (__typeof__(&signal))dlsym(RTLD_NEXT, "__sysv_signal");
    next_exit = (void (*)(int))dlsym(RTLD_NEXT, "_exit");
}

static void at_exit(int status, void *unused) {
    (void)unused;
    vl_sticky_judge_exit(status);
    vl_facts_note_exit(status);
}

void shim_watch_endings(void) {
    find_next();
    on_exit(at_exit, NULL);
    if (vl_the_session->watches_crashes) vl_watch_for_crashes(next_sigaction);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags) {
    struct sigaction before;
    vl_crashes_set_action(
        number, &(struct sigaction){.sa_handler = handler, .sa_flags = (int)flags}, &before);
    return before.sa_handler;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
VL_API int sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    find_next();
    return (vl_crashes_watch(number) ? vl_crashes_set_action : next_sigaction)(number, action,
                                                                               before);
}

VL_API sighandler_t signal(int number, sighandler_t handler) {
    find_next();
    return vl_crashes_watch(number) ? set_handler(number, handler, SA_RESTART)
                                    : next_signal(number, handler);
}

/* What signal() becomes under -std=c11. */
VL_API sighandler_t __sysv_signal(int number, sighandler_t handler) {
    find_next();
    return vl_crashes_watch(number) ? set_handler(number, handler, SA_RESETHAND | SA_NODEFER)
                                    : next_sysv_signal(number, handler);
}

/* Python's worker processes end this way. */
VL_API void _exit(int status) {
    vl_sticky_judge_exit(status);
    vl_facts_note_exit(status);
    if (next_exit) next_exit(status);
    for (;;) syscall(SYS_exit_group, status);
}

VL_API void _Exit(int status) { _exit(status); }
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
