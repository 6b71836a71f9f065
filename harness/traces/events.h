/* The file through which a trace, whatever its format, reaches the replay loop: an array of these.
 */
#ifndef VL_TRACES_EVENTS_H
#define VL_TRACES_EVENTS_H

#include <stdint.h>

enum { MOST_STREAMS = 4096, MOST_THREADS = 256 }; /* any more share these */

/* python/vramlab/machine/layouts.py mirrors it. */
typedef struct replay_event {
    uint64_t bytes;
    uint64_t place;  /* in the source, such as its line */
    uint32_t slot;   /* names the block while it is live; slots are reused */
    uint16_t stream; /* 0 is the default stream */
    uint8_t thread;
    uint8_t is_free;
} replay_event;

#endif
