/* The model's own side of interfaces/values.h and interfaces/operators.h. */
#ifndef VL_MODEL_VALUES_H
#define VL_MODEL_VALUES_H

#include "interfaces/operators.h"
#include "view.h"

/* values.c */
/* For a name that records point to, or a cause, which ends the sentence "The program read bytes
 * that come from ...". Each distinct text is kept once, and never freed. */
VL_PRINTF(1) const char *lasting_text(const char *format, ...);
/* The host can read its own memory unseen, so making that uncomputed is reported as a read. */
void set_state(storage *of, uint64_t offset, vl_value_run run);
/* The first of a range's runs in the highest state. */
vl_value_run worst_run(const storage *of, uint64_t offset, uint64_t bytes);
/* Gives `to` the states of `from`, which is as long. */
void copy_states(piece to, piece from);
/* The allocation that holds an address: a block, adjacent mappings, or a framework's tensor in
 * either. False if there is none. */
bool find_allocation(uint64_t address, uint64_t *start, uint64_t *end);
/* Gives a range the state and cause of `like`. */
void mark_range(uint64_t address, uint64_t bytes, vl_value_run like);
/* For work that was skipped. */
void mark_device_uncomputed(const device *all_of, const char *cause);

/* operators.c */
extern VL_THREAD_LOCAL vl_operator *current_operator;
extern _Atomic bool has_operators; /* the process has been in one */
/* As vl_model_make_ready(). It may give up the lock. */
bool make_ready(stream *on);

#endif
