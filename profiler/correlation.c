/* Ties records to the calls that issued them. Without memory for it, they stay unannotated. */
#include "annotations.h"
#include "profile.h"

enum { MOST_CLONINGS = 64 };

typedef struct links {
    vl_profile *profile;
    vl_annotations *annotations;
    map devices;        /* from a context's id to its device, plus one */
    map original_nodes; /* from a clone's id */
    map node_makers;    /* from a node's id to the call that made it */
} links;

typedef struct timed_call {
    uint64_t end_ns, position;
    const vl_profile_event *call;
} timed_call;

static bool is_annotated(const vl_profile_event *call) {
    return (*call->annotation || *call->nvtx_range) && call->correlation_id != VL_UNKNOWN_32;
}

static void index_call(links *self, const vl_profile_event *call) {
    vl_profile *profile = self->profile;
    const vl_host_allocator *host = &profile->host;
    if (call->type == VL_PROFILE_GRAPH_NODE_MAP) {
        const uint64_t original = call->details.graph.original_node_id;
        if (original) map_add(&self->original_nodes, host, call->graph_node_id, original);
        return;
    }
    if (call->context != VL_UNKNOWN_64)
        map_add(&self->devices, host, call->context, (uint64_t)call->device + 1);
    if (call->graph_node_id && is_annotated(call))
        map_add(&self->node_makers, host, call->graph_node_id, (uintptr_t)call);
    if (is_work(call->type))
        map_add(&profile->calls_by_correlation, host, call->correlation_id, (uintptr_t)call);
}

static void add_annotation(links *self, const vl_profile_event *call) {
    const vl_annotation added = {call->annotation, call->nvtx_range, call->scope_id};
    const bool everywhere = call->type == VL_PROFILE_KERNEL && call->details.kernel.on_all_devices;
    annotations_add(self->annotations, call->device, call->correlation_id, &added);
    for (uint32_t device = 0; everywhere && device < self->profile->facts.device_count; device++)
        annotations_add(self->annotations, device, call->correlation_id, &added);
}

static int by_end(const void *left, const void *right) {
    const timed_call *a = left, *b = right;
    return a->end_ns != b->end_ns ? compare(a->end_ns, b->end_ns)
                                  : compare(a->position, b->position);
}

/* By end time, so that the same call wins a key, or the last room, whichever thread is taken first.
 */
static void add_annotations(links *self) {
    vl_profile *profile = self->profile;
    size_t count = 0;
    EACH_EVENT(call, &profile->calls) count += is_annotated(call);
    timed_call *sorted = host_zeroed(&profile->host, count, sizeof *sorted);
    if (!sorted) return;
    count = 0;
    EACH_EVENT(call, &profile->calls) {
        if (!is_annotated(call)) continue;
        sorted[count] = (timed_call){call->end_ns, count, call};
        count++;
    }
    qsort(sorted, count, sizeof *sorted, by_end);
    for (size_t i = 0; i < count; i++) add_annotation(self, sorted[i].call);
    host_free(&profile->host, sorted);
}

static const vl_profile_event *maker_of(const links *self, uint64_t node) {
    for (int step = 0; node && step < MOST_CLONINGS; step++) {
        const vl_profile_event *maker = map_pointer(&self->node_makers, node);
        if (maker) return maker;
        node = map_get(&self->original_nodes, node);
    }
    return NULL;
}

static void annotate(links *self, vl_profile_event *record) {
    vl_profile *profile = self->profile;
    const vl_profile_event *maker = maker_of(self, record->graph_node_id);
    const vl_annotation found =
        maker ? (vl_annotation){maker->annotation, maker->nvtx_range, maker->scope_id}
              : annotations_find(self->annotations, record->device, record->correlation_id);
    record->annotation =
        string_intern_or_empty(&profile->strings, &profile->host, found.annotation, 0);
    record->nvtx_range =
        string_intern_or_empty(&profile->strings, &profile->host, found.nvtx_range, 0);
    record->scope_id = found.scope_id;
}

void correlate(vl_profile *self) {
    links found = {.profile = self,
                   .annotations = annotations_create(&self->host, self->facts.device_count,
                                                     self->facts.max_annotations)};
    EACH_EVENT(call, &self->calls) index_call(&found, call);
    if (found.annotations) add_annotations(&found);
    EACH_EVENT(record, &self->records) {
        if (is_work(record->type) && found.annotations) annotate(&found, record);
        /* A wait's record names only its context. */
        const uint64_t device =
            record->type == VL_PROFILE_GENERIC ? map_get(&found.devices, record->context) : 0;
        if (device) record->device = (uint32_t)(device - 1);
    }
    annotations_destroy(found.annotations);
    map_clear(&found.devices, &self->host);
    map_clear(&found.original_nodes, &self->host);
    map_clear(&found.node_makers, &self->host);
}

const vl_profile_event *vl_profile_call_of(const vl_profile *self, const vl_profile_event *record) {
    if (record->source != VL_SOURCE_ACTIVITY || !is_work(record->type)) return NULL;
    const vl_profile_event *call = map_pointer(&self->calls_by_correlation, record->correlation_id);
    return call && call->type != VL_PROFILE_UNSUPPORTED ? call : NULL;
}
