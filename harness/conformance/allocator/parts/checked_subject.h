/* For the checked.* rules, which bind a subject that declares that contract and exports the
 * functions of <vramlab/checked.h>. */
#ifndef VL_CHECKED_SUBJECT_H
#define VL_CHECKED_SUBJECT_H

#include "conformance/allocator/fixture.h"

/* The contract's figure, not the subject's word for it. */
#define MARGIN (16 * VL_MIB)
#define ROOM (256 * VL_MIB)

/* The error of the latest call below. Each frees at once what it was given. */
extern vl_error checked_error;

vl_status ask_device(size_t count, size_t element_bytes);
vl_status ask_host(size_t bytes, size_t alignment);
void expect_granted(uint64_t bytes, const char *state);
/* OOM, with no call to cudaMalloc. */
void expect_refused_early(uint64_t bytes, const char *state);

#endif
