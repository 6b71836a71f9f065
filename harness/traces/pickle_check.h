/* Looks through a pickle for what Python's loader cannot survive: a length or an index that would
 * fill all of memory, and a key of nested tuples, which it hashes by recursion. */
#ifndef VL_REPLAY_PICKLE_CHECK_H
#define VL_REPLAY_PICKLE_CHECK_H

#include <stddef.h>
#include <vramlab/status.h>

/* Mirrored in python/vramlab/traces/pickles.py. */
typedef enum pickle_fault {
    PICKLE_SAFE,
    PICKLE_DAMAGED,
    PICKLE_DEEP_KEY,
    PICKLE_NO_MEMORY
} pickle_fault;

/* It looks no further than the first class or function, at which our loader stops. */
pickle_fault pickle_check(const unsigned char *bytes, size_t size);
VL_API pickle_fault vl_pickle_check_file(int file);

#endif
