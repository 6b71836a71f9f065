/* A sequence is a list of moves. Any part of one can be played too, since a move that makes no
 * sense where it stands is skipped; that is what lets python/vramlab/shrinking/ shrink it by
 * leaving moves out.
 */
#ifndef VL_SEQUENCE_H
#define VL_SEQUENCE_H

#include "core/points.h"

#include <stddef.h>

enum {
    MOST_MOVES = 1 << 18,
    WORKERS = 4,         /* threads; the first is the process's own */
    CREATED_STREAMS = 4, /* numbered from 1, after the default one */
    PER_THREAD = 255     /* the number of cudaStreamPerThread */
};

typedef enum move_kind {
    SKIPPED,
    MOVE_CREATE,  /* first, if at all; `bytes` is the limit */
    MOVE_ALLOC,   /* and writes the block */
    MOVE_FREE,    /* on the stream of its allocation */
    MOVE_USE,     /* reads it behind a new hold; another stream than its own is then recorded */
    MOVE_RECORD,  /* ahead of any use */
    MOVE_FINISH,  /* releases the hold of the block's latest use */
    MOVE_SYNC,    /* releases every hold, waits, and checks the bytes of every block */
    MOVE_RELEASE, /* the subject's */
    MOVE_ROOM,    /* leaves `bytes` free on a device */
    MOVE_RENEW,   /* drains and destroys a stream that no live block has, and makes another */
    MOVE_RECYCLE, /* the same without draining it, and the new one gets its handle */
    MOVE_EXIT,    /* ends a thread; another takes its number */
    MOVE_RESUME   /* lets a paused thread go on. So does a move of its own, or one that blocks */
} move_kind;

/* Playing a move rewrites its fault and its pause to what came of them: one point each, or none. */
typedef struct move {
    uint64_t bytes;
    vl_point_set fail_points, then_points; /* as in a fault_plan, within this move */
    vl_point_set pause_points;
    uint32_t id; /* of the block, below MOST_MOVES */
    uint32_t alignment;
    uint16_t error, fail_nth, pause_nth;
    uint8_t pause_after; /* the call, and not before it */
    uint8_t kind, stream, thread, device;
    uint8_t current; /* the device that is current meanwhile */
    uint8_t unused[4];
} move;

/* A file in the session's directory, so that it outlasts a crash. machine/layouts.py mirrors it. */
typedef struct search_record {
    /* What is asked: the moves that are here already, or else so many sequences, and then more for
     * as long as the budget lasts. */
    uint64_t is_given, wanted_sequences, budget_ms;
    uint64_t each_alone;            /* in a process of its own, whatever the subject */
    uint64_t stuck_ms, deadline_ms; /* for one move, asleep and in all */

    uint64_t sequences, moves_played, faults, pauses; /* with the sequence that is under way */
    uint64_t count;
    _Atomic uint64_t reached; /* how many of its moves have begun */
    move moves[MOST_MOVES];
} search_record;

extern search_record *the_search;

enum { WITH_FAULTS = 1, WITH_PAUSES = 2 };

/* generator.c: fills in the moves, from these and the subject's declarations alone. */
void generate_sequence(uint64_t seed, uint64_t index, unsigned extras);

/* schedule.c: plays them on a fresh subject, from the main thread. */
void play_sequence(void);
/* Called in the subject, on a worker: stops it until it is resumed. */
void pause_worker(void);

/* moves.c: each runs on a worker that has the turn. */
void prepare_sequence(void);
/* `creation` may be NULL. */
void begin_sequence(move *creation);
void play_move(move *next);
/* Those of its per-thread stream, which no other thread can name. */
void free_own_blocks(unsigned thread);
void end_sequence(void);

/* injection.c: the faults and pauses of the move that this thread is making. */
void begin_injection(void);
void inject_as_in(move *next);
void end_injection(void);

typedef struct injected_faults {
    _Atomic uint64_t count;        /* of calls that were made to fail, or found the card full */
    _Atomic vl_point_set injected; /* in this sequence */
} injected_faults;
extern injected_faults the_faults;
/* Whether, in this thread's move, a device call was failed while another device was current. */
bool restore_was_refused(void);

#endif
