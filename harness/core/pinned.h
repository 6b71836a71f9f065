/* Pinned host memory: its limit and its peak, both for the whole process tree. */
#ifndef VL_PINNED_H
#define VL_PINNED_H

#include "event.h"
#include "resource.h"

/* Sets event->bytes aside for the calling thread, or says in *event why not. */
bool vl_pinned_reserve(vl_event *event);
/* Gives back whatever the thread has set aside and not used. */
void vl_pinned_cancel(void);
/* `direction` is 1 or -1. Needs the process's lock. */
void vl_pinned_count(const vl_resource *resource, int direction);

#endif
