/* Calls that are no failure of memory, but often the cause of one. They are recorded only in a
 * session that explains; the caller holds no lock of the core's. */
#ifndef VL_FACTS_H
#define VL_FACTS_H

#include "event.h"
#include "session.h"

/* The numbers are part of the capture format. */
typedef enum vl_fact_kind {
    VL_FACT_START,     /* CUDA was started */
    VL_FACT_CONTEXT,   /* a context was made */
    VL_FACT_NVML,      /* NVML was asked about a card's memory */
    VL_FACT_IN_CAPTURE /* a call that a graph capture forbids */
} vl_fact_kind;

typedef struct vl_fact {
    uint16_t kind, call;
    int16_t device, card; /* the process's ordinal, and the place among the session's devices */
    uint32_t origin;
    _Atomic bool child_wanted_cuda, child_failed; /* of a start: a child that was forked after it */
    uint16_t unused;
    uint8_t uuid[VL_UUID_BYTES];
} vl_fact;

/* For every call, as it leaves the gate. */
void vl_facts_note_call(const vl_event *event, int result);
void vl_facts_note_context(int device);
VL_API void vl_facts_note_nvml(const uint8_t *uuid);
/* For a framework that refuses to start in a forked child, and so never asks CUDA. */
VL_API void vl_facts_note_use_after_fork(void);
void vl_facts_note_fork(void);
/* A runtime may refuse a forked child by itself, and then only the child's failure shows. */
void vl_facts_note_exit(int status);

#endif
