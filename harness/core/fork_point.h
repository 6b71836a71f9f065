/* For `sweep --fork`: the program stops before a call, and is copied there once for each trial.
 *
 * A copy uses the same session, capture and output pipes. That is sound because the original is
 * stopped meanwhile, and workflows/sweep/forking.py puts the files back after each copy. */
#ifndef VL_FORK_POINT_H
#define VL_FORK_POINT_H

/* Returns in each copy, and at last in the original. The caller holds no lock. */
void vl_stop_for_trials(void);

#endif
