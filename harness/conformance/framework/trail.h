/* The subject's latest calls to CUDA, and the call that made each thing that it holds. */
#ifndef VL_TRAIL_H
#define VL_TRAIL_H

#include "core/event.h"
#include "findings.h"

/* `operation` is the name of the one that the call was made in, or NULL. */
void add_to_trail(const vl_event *event, const char *operation);
/* For a new instance of the subject. */
void clear_trail(void);
/* This thread is in the call that is the first to be made to fail; or, with NULL, none has been. */
void note_first_fault(const vl_event *event);
uint64_t fault_identity(void);
/* As stacks of the next finding. */
void write_trail(void);
/* These blame the latest call that failed, and the latest that took memory. */
void blame_last_failure(void);
void blame_last_acquisition(void);

/* Where the subject made the thing with this handle or address; NULL if that was not seen. */
const call_stack *origin_of(unsigned kind, uint64_t key);
/* The host allocator's blocks have no ledger, so they are entered here. */
void note_heap_block(const void *pointer, bool is_live);
/* Blames those of them that were made since clear_trail(), and are still live. */
void blame_heap_blocks(void);

#endif
