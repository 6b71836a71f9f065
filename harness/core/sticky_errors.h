/* After these errors, cuda.h says, "the process must be terminated and relaunched". So no reset
 * clears one that was injected, and a process that exits 0 past one has hidden a failure. */
#ifndef VL_STICKY_ERRORS_H
#define VL_STICKY_ERRORS_H

#include "event.h"

/* Takes each call that has failed. */
void vl_sticky_note(const vl_event *event);
/* The process is about to end with this status. */
void vl_sticky_judge_exit(int status);
/* A test that injected the error is over. */
void vl_sticky_forget(void);

#endif
