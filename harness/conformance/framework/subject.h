/* How a case loads its subject, and finds functions in it. */
#ifndef VL_SUBJECT_H
#define VL_SUBJECT_H

#include "subjects/loading.h"

/* Fills in `subject` from a child process, or ends the case with the verdict "error". A library may
 * start CUDA as it loads, and this process could then fork no more trials. Until load_subject(),
 * the table's functions may be compared with NULL but not called. */
void inspect_subject(subject_spec spec);
/* Runs `body` in a child, for what it can find out and leave in `shared`. Whatever the subject does
 * there, no verdict comes of it: the cases will show that, and must first be listed. */
void probe_subject(void (*body)(const void *shared), const void *shared);
/* Does nothing the second time. */
void load_subject(void);

/* A function that the subject's contract has it export; the case fails if it does not. */
void *subject_function(const char *name);
#define LIBRARY(name) ((__typeof__(&(name)))subject_function(#name))

/* A function of the CUDA runtime that the subject itself calls, be that shared or linked into it.
 * NULL if it has none, or has one whose symbols were stripped. */
void *subject_runtime_function(const char *name);

#endif
