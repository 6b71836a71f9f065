#include "soundness.h"

#include "base/text.h"
#include "core/gate.h"
#include "core/session.h"

#include <cuda.h>
#include <errno.h>
#include <inttypes.h>
#include <search.h>

static void *live; /* a tree of ranges */

/* Two that overlap are equal. */
static int compare(const void *left, const void *right) {
    const live_range *a = left, *b = right;
    if (a->start < b->start) return b->start - a->start >= a->bytes ? -1 : 0;
    return a->start - b->start >= b->bytes ? 1 : 0;
}

bool add_range(live_range *added, vl_error *error) {
    if (!added->bytes) return true;
    live_range *const *found = (live_range *const *)tsearch(added, &live, compare);
    if (!found) vl_session_fail(vl_shim_session(), ENOMEM);
    if (!found || *found == added) return true;
    vl_invalid(error,
               "its block at %#" PRIx64 " overlaps the live one of %" PRIu64 " bytes at %#" PRIx64,
               added->start, (*found)->bytes, (*found)->start);
    return false;
}

void remove_range(const live_range *removed) {
    if (removed->bytes) tdelete(removed, &live, compare);
}

static bool is_allocated(uint64_t address) {
    CUmemorytype type = 0;
    vl_gate_begin_exempt();
    const CUresult result = cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    vl_gate_end_exempt();
    return result == CUDA_SUCCESS;
}

bool is_usable(const live_range *range, uint64_t alignment, vl_error *error) {
    if (!range->bytes) return true;
    if (range->start % alignment)
        vl_invalid(error, "its block at %#" PRIx64 " is not aligned to %" PRIu64 " bytes",
                   range->start, alignment);
    else if (!is_allocated(range->start) || !is_allocated(range->start + range->bytes - 1))
        vl_invalid(error,
                   "its block at %#" PRIx64 " is not wholly in memory that CUDA has allocated",
                   range->start);
    else
        return true;
    return false;
}
