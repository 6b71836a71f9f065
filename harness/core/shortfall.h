/* The state of memory when a request found no room, for a session that explains. */
#ifndef VL_SHORTFALL_H
#define VL_SHORTFALL_H

#include "event.h"

/* The calling thread's framework starts to look for room; it finds an event unfinished. */
void vl_shortfall_begin(void);
void vl_shortfall_note_pending(void);

/* The caller holds no lock. */
void vl_shortfall_record(const vl_event *refusal);

#endif
