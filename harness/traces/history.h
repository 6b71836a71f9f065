/* Follows one process's memory on one device, and reports what a picture of it needs: a bounded
 * timeline, and the live blocks at the moments that matter. analysis/memory/history.py
 * mirrors the types. */
#ifndef VL_REPLAY_HISTORY_H
#define VL_REPLAY_HISTORY_H

#include "from_capture.h"

/* A segment is what a cache holds. Blocks lie in it, and only blocks count as live. */
enum { TAKE_BLOCK, GIVE_BLOCK, TAKE_SEGMENT, GIVE_SEGMENT, GIVE_ALL, REFUSE, NOTE_HELD };
enum { AT_PEAK, AT_REFUSAL, AT_END };

typedef struct history_step {
    uint64_t action;
    uint64_t event; /* never falls; 0 for what was there before the history */
    uint64_t time_ns;
    uint64_t address;
    uint64_t bytes;  /* a give goes on through the neighbours that this many cover */
    uint64_t origin; /* the number of its stack */
    uint64_t held;   /* what CUDA had given afterwards; 0 if that did not change */
    uint64_t is_mapping;
} history_step;

typedef struct history_block {
    uint64_t address, bytes, origin, is_segment, is_mapping;
    uint64_t late_frees; /* of earlier blocks at this address, recorded after it was taken */
} history_block;

typedef struct history_sample {
    uint64_t event, time_ns, live, held;
} history_sample;

typedef struct history_reader {
    /* The timeline is cut into this many spans of events, and as many of time. Each piece gives
     * its extremes and its last sample. */
    uint64_t spans;
    void (*sample)(const history_sample *sample);
    /* The blocks last until it returns. `refusals` is their number in the whole history. */
    void (*moment)(int kind, const history_sample *sample, const history_block *blocks,
                   size_t count, uint64_t refusals);
} history_reader;

typedef struct history history;

row_problem history_add(history *to, const history_step *step);

/* `feed` adds every step, and is called twice. */
row_problem history_read(row_problem (*feed)(history *to, const void *source), const void *source,
                         const history_reader *reader);

VL_API row_problem vl_history_of_steps(const history_step *steps, size_t count,
                                       const history_reader *reader);
/* With tensors, what CUDA gave is a segment. */
VL_API row_problem vl_history_of_capture(const capture_source *source, uint32_t process, int device,
                                         bool has_tensors, const history_reader *reader);

#endif
