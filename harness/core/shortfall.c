#include "shortfall.h"

#include "accounts.h"
#include "base/util.h"
#include "process.h"
#include "tensors.h"

#include <stdlib.h>

/* Where a range of a cache, or a tensor in one, starts or ends. */
typedef struct edge {
    uint64_t address;
    int depth;    /* +1 into a range or out of a tensor, and -1 the other way */
    bool is_wall; /* no block can lie across it */
} edge;

static VL_THREAD_LOCAL uint32_t pending_events;

void vl_shortfall_begin(void) { pending_events = 0; }
void vl_shortfall_note_pending(void) { pending_events++; }

static int by_address(const void *a, const void *b) {
    const uint64_t first = ((const edge *)a)->address, second = ((const edge *)b)->address;
    return (first > second) - (first < second);
}

/* A mapping has no origin, so it is taken for a cache's if its pages are. */
static bool is_of_a_cache(const vl_resource *resource) {
    if (resource->kind == VL_KIND_MAPPING)
        resource = vl_table_find(&vl_self.ledger, VL_KIND_PHYSICAL, resource->parent);
    else if (!vl_kind_has_address(resource->kind))
        return false;
    return resource && resource->origin && resource->origin->tally->for_cache;
}

static size_t add_edges(edge *edges, const vl_table *table, int device) {
    size_t count = 0;
    for (const vl_resource *entry = NULL; (entry = vl_table_next(table, entry));) {
        const bool is_tensor = entry->kind == VL_KIND_TENSOR;
        if (entry->device != device || !(is_tensor || is_of_a_cache(entry))) continue;
        const int depth = is_tensor ? -1 : 1;
        const bool is_wall = entry->kind != VL_KIND_MAPPING;
        edges[count++] = (edge){entry->key, depth, is_wall};
        edges[count++] = (edge){entry->key + entry->bytes, -depth, is_wall};
    }
    return count;
}

static void measure_gaps(vl_shortfall *found, int device) {
    const vl_table *tensors = vl_tensor_table();
    edge *edges = calloc(2 * (tensors->count + vl_self.ledger.count) + 1, sizeof *edges);
    if (!edges) return;
    size_t count = add_edges(edges, tensors, device);
    count += add_edges(edges + count, &vl_self.ledger, device);
    qsort(edges, count, sizeof *edges, by_address);
    uint64_t gap = 0;
    int depth = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        const uint64_t bytes = edges[i + 1].address - edges[i].address;
        depth += edges[i].depth;
        if (edges[i].is_wall || (bytes && depth <= 0)) gap = 0;
        if (depth <= 0) continue;
        gap += bytes;
        found->idle += bytes;
        found->largest_idle = vl_max(found->largest_idle, gap);
    }
    free(edges);
}

VL_COLD void vl_shortfall_record(const vl_event *refusal) {
    const bool is_lack = refusal->cause == VL_CAUSE_FRAMEWORK || refusal->cause == VL_CAUSE_LIMIT ||
                         refusal->cause == VL_CAUSE_DEVICE;
    /* A cache goes on to make room, and its own refusal follows if it cannot. */
    if (!is_lack || vl_tensor_is_being_served()) return;
    vl_shortfall found = {.bytes = refusal->bytes,
                          .origin = refusal->origin_number,
                          .pending_events = refusal->point == VL_POINT_TENSOR ? pending_events : 0};
    vl_process_lock();
    if (vl_self.tally->tensors) measure_gaps(&found, refusal->device);
    vl_accounts_note_refusal(refusal, found);
    vl_process_unlock();
}
