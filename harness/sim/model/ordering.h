/* Happens-before, and the races that follow from it. A race is judged by what the program ordered,
 * never by when work happened to run, so it is found on every run or on none. */
#ifndef VL_ORDERING_H
#define VL_ORDERING_H

#include "model.h"

/* A stream's work, counted from 1. Lanes outlive their streams and are never freed. */
typedef struct lane {
    uint64_t issued, done;
    /* Work up to here is known by the host to have ended, so it is before all that is issued from
     * now on. That goes for every thread: how threads order each other cannot be seen from here. */
    uint64_t observed;
    CUstream name;
    struct job *last_waiting;
    struct lane *next_unused;
} lane;

typedef struct moment {
    lane *lane;
    uint64_t position;
} moment;

/* A sparse vector clock: the latest work of each lane that something comes after. */
typedef struct clock_set {
    moment *moments;
    unsigned count, capacity;
} clock_set;

#define BRANCH_OF_A_GRAPH ((CUstream)3) /* a name that no stream has */
lane *open_lane(CUstream name);
void close_lane(lane *unused);

void clock_add(clock_set *to, moment later);
void clock_join(clock_set *to, const clock_set *other);
void clock_clear(clock_set *cleared);
bool clock_is_done(const clock_set *after);
bool clock_is_observed(const clock_set *after);
/* The place in `other` up to which work is before `after`. */
uint64_t ordered_up_to(const clock_set *after, const lane *other);
/* The host has seen all of it end. */
void clock_observe(const clock_set *seen);

/* `rows` stretches of `bytes`, `pitch` apart. */
typedef struct footprint {
    uint64_t start, bytes, pitch, rows;
} footprint;

struct history;

typedef struct memory_use {
    footprint where;  /* within its storage */
    uint64_t address; /* of where.start, as the program knows it */
    moment when;      /* no lane for the host */
    const char *what; /* such as "a memset" */
    bool writes;
    bool moves_data; /* not so for an allocation or a free */
    bool is_late;    /* noted as it runs, so work that has not run yet may come after it */
} memory_use;

/* Reports a race if `now` meets an earlier access that `after` does not come after; remembers it.
 */
void note_access(struct history **history, const memory_use *now, const clock_set *after);
/* Reports a race if the host takes away addresses that pending work reads or writes. Work that goes
 * through another mapping of the same memory is not harmed. */
void note_removal(const struct history *history, const char *what, uint64_t address,
                  uint64_t bytes);
/* Adds the latest access of each lane. */
void clock_add_history(clock_set *to, const struct history *history);
void forget_history(struct history *history);

#endif
