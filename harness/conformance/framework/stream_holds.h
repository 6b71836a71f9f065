/* A hold keeps a stream's work pending. A subject may rightly wait for that work, so a hold ends
 * by itself when the subject does: the simulator says so at once, and a watchdog sees the rest. No
 * rule is found broken because a hold ended. All of this is safe from any thread. */
#ifndef VL_STREAM_HOLDS_H
#define VL_STREAM_HOLDS_H

#include <stdbool.h>
#include <stddef.h>

/* Numbered from 1 in each process. */
typedef size_t stream_hold;

stream_hold hold_stream(void *stream);
bool is_held(stream_hold which);
void release_hold(stream_hold which);
void release_holds(void);

/* Says that a call into the subject has begun or ended. */
void note_progress(void);
/* Whether a hold has ended by itself since this was last asked. */
bool subject_waited(void);
/* Makes the watchdog slower, for a case in which a wait is a fault. */
void be_patient(void);
/* Makes it quicker, for a case with very many waits. */
void be_hasty(void);

/* From here on, the simulator's races and uses of stale streams are noted. */
void watch_order(void);
/* The first of each, or NULL. */
const char *race_seen(void);
void *stale_stream_seen(void);

/* The simulator's controls; NULL on a GPU. */
const struct vl_model_controls *model_controls(void);

#endif
