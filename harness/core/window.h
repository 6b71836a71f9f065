/* The peak of the device memory that this process has taken since a moment, and the origins that
 * held it then. The pytest plugin opens a window for each test.
 *
 * Older blocks do not count, nor does what a framework keeps for its cache and its libraries, so a
 * test's figure does not depend on the tests before it. */
#ifndef VL_WINDOW_H
#define VL_WINDOW_H

#include "resource.h"

#include <stddef.h>
#include <vramlab/status.h>

/* `direction` is 1 or -1. Needs the process's lock; the others take it. */
void vl_window_count(const vl_resource *resource, int direction);

/* Ends any earlier window. */
VL_API void vl_window_open(void);
VL_API uint64_t vl_window_peak(void);
/* Whether stacks are off, or a framework whose tensors are not followed has taken memory. */
VL_API bool vl_window_is_blind(void);
/* Of the origins that took memory, from 0; returns false past the last. `figures` gets the origin's
 * number, what it held at the peak, and the most that it held. */
VL_API bool vl_window_row(size_t index, uint64_t figures[3]);
/* Such as "model.py:31 (load)". */
VL_API void vl_window_site(size_t index, char *site, size_t capacity);

#endif
