/* Counts crashes in the session. A parent may reap a crashed child and say nothing, and a handler
 * may turn a crash into any exit code, so only the process itself can tell. */
#ifndef VL_CRASHES_H
#define VL_CRASHES_H

#include <signal.h>
#include <stdbool.h>

typedef int vl_sigaction(int number, const struct sigaction *action, struct sigaction *before);

/* Stands before the handlers of the fatal signals, which still run. A process that gets
 * VL_STALL_SIGNAL records its stack. `real` is the C library's function. */
void vl_watch_for_crashes(vl_sigaction *real);
#define VL_STALL_SIGNAL (SIGRTMAX - 3)

bool vl_crashes_watch(int number);
/* Takes the place of sigaction() for a signal that is watched. */
vl_sigaction vl_crashes_set_action;

/* For a copy of the process that fork()'s handlers did not see. */
void vl_crashes_note_fork(void);

#endif
