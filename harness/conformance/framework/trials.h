/* How a case goes on past a finding that ends its process.
 *
 * A trial is a part of a case that starts afresh. When one ends the process, the case is run again
 * in a new one, and skips the trials that it has made. */
#ifndef VL_TRIALS_H
#define VL_TRIALS_H

#include <stdbool.h>

/* Runs the whole case in a child, as often as it takes. */
void supervise(void (*run)(const char *id), const char *id);

/* Returns whether the trial called mark_trial(), now or when it was made. A case must make the same
 * trials each time, so those answers alone may decide which come next. With `isolated`, the trial
 * has a process of its own, as with run_isolated(). */
bool run_trial(void (*body)(const void *argument), const void *argument, bool isolated);
void mark_trial(void);

/* Which deaths, from now until the trial ends, are the subject's way of refusing. */
typedef enum tolerance { NO_DEATH, DELIBERATE_DEATH, ANY_DEATH } tolerance;
void tolerate(tolerance deaths);
/* Whether a process that ended so was allowed to. If so, the trial is over, with no finding. */
bool excuse_death(int wait_status);

#endif
