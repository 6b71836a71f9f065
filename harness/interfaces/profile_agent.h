/* What the shim looks for in the library that `vramlab profile` preloads. */
#ifndef VL_PROFILE_AGENT_H
#define VL_PROFILE_AGENT_H

#include <vramlab/status.h>

/* The shim calls this after each cuInit that succeeds. */
VL_API void vl_agent_start(const char *directory, unsigned process);

#endif
