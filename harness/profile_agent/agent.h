/* The library that `vramlab profile` preloads. It traces its process from the start of CUDA to the
 * end, whatever kind of end that is. */
#ifndef VL_AGENT_H
#define VL_AGENT_H

#include "interfaces/profile_agent.h"

#include <stdbool.h>

/* Has the trace stopped and saved, and waits a while for that. Safe in a signal handler. */
void end_trace(bool is_orderly);

/* endings.c. From here on, the end of the process calls end_trace(). */
void watch_for_ending(void);

#endif
