/* The profiler ops table: how `vramlab check profiler` sees a subject. docs/reference/profiler.md
 * says more.
 *
 * The subject is a client of the CUPTI that its config names, and takes its times from
 * cuptiGetTimestamp(). It traces at least the driver's launches, copies, memsets, allocations,
 * frees, registrations, graph calls and cuStreamSynchronize. */
#ifndef VRAMLAB_PROFILER_OPS_H
#define VRAMLAB_PROFILER_OPS_H

#include <vramlab/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

#define VL_PROFILER_ABI_VERSION 1

/* The subject defines these as it likes. */
typedef struct vl_profiler vl_profiler;
typedef struct vl_strings vl_strings;
typedef struct vl_annotations vl_annotations;
typedef struct vl_event_queue vl_event_queue;

typedef struct vl_profiler_ops {
    uint32_t struct_size, abi_version;

    /* Required. `error` may be NULL. */
    vl_status (*create)(const vl_profiler_config *config, vl_profiler **made, vl_error *error);
    void (*destroy)(vl_profiler *self); /* even while it is tracing */
    vl_status (*start)(vl_profiler *self, vl_error *error);
    vl_status (*stop)(vl_profiler *self, vl_error *error);
    /* These two tell of the last trace, from its stop to the next start. */
    void (*export_events)(vl_profiler *self, vl_profile_visitor visit, void *context);
    void (*summarize)(vl_profiler *self, vl_profile_summary *summary);

    /* The rest may be NULL. A case that needs a missing one is `unsupported`. */
    vl_status (*flush)(vl_profiler *self, vl_error *error); /* converts the filled buffers */
    int64_t (*push_scope)(vl_profiler *self, const char *name);
    void (*pop_scope)(vl_profiler *self);
    int64_t (*scope_parent)(vl_profiler *self, int64_t scope); /* after a stop; 0 for none */

    void (*init_event)(vl_profile_event *event);
    const char *(*type_name)(uint32_t type);
    const char *(*memory_kind_name)(int kind);
    /* Writes the event's statistics, or "" if it has none. 256 bytes always suffice. */
    void (*describe)(const vl_profile_event *event, char *text, size_t bytes);
    double (*occupancy)(uint32_t resident_blocks, uint32_t block_threads, uint32_t thread_limit);

    /* The parts of a profiler. Each group is all there or all NULL; a create gives NULL for OOM. */
    vl_strings *(*strings_create)(const vl_host_allocator *host);
    void (*strings_destroy)(vl_strings *self);
    const char *(*strings_intern)(vl_strings *self, const char *text, uint64_t limit);
    uint64_t (*strings_count)(const vl_strings *self);
    void (*strings_clear)(vl_strings *self);

    vl_annotations *(*annotations_create)(const vl_host_allocator *host, uint32_t devices,
                                          uint64_t limit);
    void (*annotations_destroy)(vl_annotations *self);
    const char *(*annotations_add)(vl_annotations *self, uint32_t device, uint32_t correlation_id,
                                   const vl_annotation *added);
    vl_annotation (*annotations_find)(const vl_annotations *self, uint32_t device,
                                      uint32_t correlation_id);

    vl_event_queue *(*queue_create)(const vl_host_allocator *host, uint64_t string_limit);
    void (*queue_destroy)(vl_event_queue *self);
    /* `scopes` is the event's chain, outermost first. These three may race with one another. */
    void (*queue_append)(vl_event_queue *self, const vl_profile_event *event, const int64_t *scopes,
                         size_t depth);
    void (*queue_count_drop)(vl_event_queue *self);
    void (*queue_take)(vl_event_queue *self, vl_event_queue *into_empty);
    void (*queue_clear)(vl_event_queue *self);
    vl_queue_counts (*queue_counts)(vl_event_queue *self);
    const vl_profile_event *(*queue_at)(vl_event_queue *self, uint64_t index);
    int64_t (*queue_scope_parent)(vl_event_queue *self, int64_t scope);
} vl_profiler_ops;

/* What a subject exports. */
VL_API const vl_profiler_ops *vramlab_profiler_ops(void);

#ifdef __cplusplus
}
#endif

#endif
