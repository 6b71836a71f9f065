/* A framework that meets a fault often tries again, and may then say nothing to the program. A rule
 * with `within` fails those retries too, and every rule counts the faults that stayed hidden. */
#ifndef VL_RETRIES_H
#define VL_RETRIES_H

#include "origin.h"
#include "session.h"

/* These two need the session's lock, and take only the session's rules. */
void vl_retries_begin(vl_armed_rule *armed, const vl_event *fault);
/* Whether this call, which the rule's selector matches, is a retry of the thread's last fault. */
bool vl_retries_include(const vl_armed_rule *armed, const vl_event *event);

/* The interpreter will call vl_exception_raised() for every exception from now on. */
VL_API void vl_watch_exceptions(void);
/* An exception has arrived in this Python code object. NULL stands for a framework's own
 * out-of-memory error, wherever that is. */
VL_API void vl_exception_raised(const void *code);
/* How many out-of-memory errors this process's frameworks have raised. */
uint64_t vl_out_of_memory_errors(void);

#endif
