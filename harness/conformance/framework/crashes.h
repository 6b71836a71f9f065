/* The stacks of a case's process when it crashes, is ended by the subject, or hangs. */
#ifndef VL_CASE_CRASHES_H
#define VL_CASE_CRASHES_H

#include "base/util.h"

/* Handlers that were there before, such as a sanitizer's, still run. */
void watch_for_crashes(void);
/* For the handler of a fatal signal. */
void write_crash_stack(void);

/* Ends the process with a finding that has the stack of each of its threads. */
VL_PRINTF(3)
_Noreturn void conclude_stalled(const char *verdict, const char *kind, const char *format, ...);

#endif
