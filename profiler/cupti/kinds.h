/* Switching CUPTI's kinds of record on and off. */
#ifndef VL_PROFILER_KINDS_H
#define VL_PROFILER_KINDS_H

#include "library.h"

/* Disable them even if this fails. */
vl_status enable_kinds(const cupti_library *cupti, uint32_t kinds, vl_error *error);
void disable_kinds(const cupti_library *cupti, uint32_t kinds);

#endif
