/* A sweep runs a scenario once clean, then once for each call that the subject makes in it,
 * failing that call alone; then again, failing it and the calls that follow. */
#ifndef VL_ALLOCATOR_FAULT_SWEEP_H
#define VL_ALLOCATOR_FAULT_SWEEP_H

#include "conformance/framework/trials.h"
#include "fixture.h"

typedef struct sweep {
    unsigned during;     /* the operations whose calls are failed */
    vl_point_set points; /* 0 for all */
    vl_point_set spared; /* calls that go on working after the first failure */
    int error;           /* 0 for each point's own */
    bool persistent_only;

    void (*prepare)(void);  /* optional; before CUDA starts */
    void (*scenario)(void); /* NULL for mixed_scenario */
    void (*before_step)(const step *);
    void (*after_step)(const step *);
    /* Optional. Both run with the faults lifted: the first before the live blocks are freed and
     * the subject is destroyed, the second after. */
    void (*before_teardown)(void);
    void (*after_teardown)(void);
} sweep;

/* The calls that may be made to fail. */
vl_point_set sweepable_points(void);

/* What the clean run held after its teardown; valid in every later trial. */
const held_resources *left_by_clean_run(void);

/* Creates, takes blocks of several sizes, frees some, reuses them, grows, releases and frees all.
 * It carries on past failures. */
void mixed_scenario(void);

/* Whether this failed request may simply have been too large. A subject need hold only 512 MiB, and
 * one of a fixed size refuses more without asking CUDA. */
bool may_have_been_too_large(const step *failed);

/* Runs `body`, which creates and destroys the subject, as if nothing had used that before. For a
 * process-wide subject this takes a new process, so CUDA must not have started in this one. */
void run_afresh(void (*body)(const void *argument), const void *argument);

/* The same as a trial, so that the case goes on if it fails. Returns whether it was marked. */
bool try_afresh(void (*body)(const void *argument), const void *argument);

/* Returns the number of trials in which a fault fired. Call it before CUDA has started. */
uint64_t run_sweep(const sweep *plan);
/* The same, but the case is unexercised if there were none. */
void sweep_some(const sweep *plan);

#endif
