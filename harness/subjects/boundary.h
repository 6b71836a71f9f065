#ifndef VL_BOUNDARY_H
#define VL_BOUNDARY_H

#include <vramlab/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls into a subject, turning a C++ exception into a status: std::bad_alloc is OOM and any
 * other is BACKEND. */
vl_status call_catching(vl_status (*call)(void *argument), void *argument, vl_error *error);

#ifdef __cplusplus
}
#endif

#endif
