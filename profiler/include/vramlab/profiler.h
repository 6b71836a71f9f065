/* A GPU profiler over CUPTI, which it finds at run time. Link with -lvramlab_profiler.
 * docs/reference/profiler.md is the guide. `error` may be NULL, and is filled in only by a call
 * that fails.
 */
#ifndef VRAMLAB_PROFILER_H
#define VRAMLAB_PROFILER_H

#include <vramlab/profiler_ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A finished trace. */
typedef struct vl_profile vl_profile;

VL_API vl_status vl_profiler_create(const vl_profiler_config *config, vl_profiler **made,
                                    vl_error *error);
/* Stops it if need be. Accepts NULL. */
VL_API void vl_profiler_destroy(vl_profiler *self);

/* From the next start, each flush moves the events to this file, where a crash cannot take them
 * and they cost no memory. vl_profile_load() reads it. NULL keeps them in memory again. */
VL_API vl_status vl_profiler_use_journal(vl_profiler *self, const char *path, vl_error *error);

/* STATE if this or another profiler holds CUPTI, NOT_FOUND if there is no CUPTI, and UNSUPPORTED
 * for a version whose records we do not know. A start that fails leaves nothing enabled. */
VL_API vl_status vl_profiler_start(vl_profiler *self, vl_error *error);
/* Takes the records of the work that has ended. Safe from any thread, beside start and stop too. */
VL_API vl_status vl_profiler_flush(vl_profiler *self, vl_error *error);
/* Work that has not ended is dropped and counted, so synchronise first. */
VL_API vl_status vl_profiler_stop(vl_profiler *self, vl_error *error);
/* The last trace, until the next start; NULL while tracing, or if it went to a journal. */
VL_API const vl_profile *vl_profiler_profile(const vl_profiler *self);

/* Annotates this thread's calls, and their work, until the pop. Returns the scope's id, or 0 if
 * there was no memory for it; pop it either way. */
VL_API int64_t vl_profiler_push(vl_profiler *self, const char *name);
VL_API void vl_profiler_pop(vl_profiler *self);

/* Leaves the calling thread's calls out of every trace, though not their work. */
VL_API void vl_profiler_ignore_this_thread(void);

/* Reads a journal, whole or cut short at any byte after its header. */
VL_API vl_status vl_profile_load(const char *path, vl_profile **loaded, vl_error *error);
/* Only for one that was loaded. Accepts NULL. */
VL_API void vl_profile_destroy(vl_profile *self);

VL_API void vl_profile_summarize(const vl_profile *self, vl_profile_summary *summary);
/* Each thread's calls come in order, and so do the records as CUPTI delivered them. */
VL_API void vl_profile_export(const vl_profile *self, vl_profile_visitor visit, void *context);
/* The call that issued a record's work; NULL if it was dropped. */
VL_API const vl_profile_event *vl_profile_call_of(const vl_profile *self,
                                                  const vl_profile_event *record);
VL_API int64_t vl_profile_scope_parent(const vl_profile *self, int64_t scope);

/* The kernels of one name, or the copies or memsets of one kind. */
typedef struct vl_profile_total {
    uint32_t type;
    const char *name;      /* demangled; lasts for the visit */
    const char *from, *to; /* kinds of memory, or "" */
    uint64_t count, bytes, total_ns, longest_ns;
} vl_profile_total;

typedef struct vl_profile_gaps {
    uint64_t calls_without_record; /* launches that succeeded, outside any graph capture */
    uint64_t records_without_call;
} vl_profile_gaps;

VL_API vl_status vl_profile_totals(const vl_profile *self,
                                   void (*visit)(void *context, const vl_profile_total *total),
                                   void *context, vl_profile_gaps *gaps, vl_error *error);

/* Writes Chrome's trace format, which Perfetto reads, atomically. */
VL_API vl_status vl_profile_write_trace(const vl_profile *self, const char *path, vl_error *error);
/* Writes its events, each after a comma, into a trace whose time 0 is `origin_ns` of
 * CLOCK_MONOTONIC. */
VL_API vl_status vl_profile_append_trace(const vl_profile *self, int file, uint64_t origin_ns,
                                         vl_error *error);

VL_API void vl_profile_event_init(vl_profile_event *event);
VL_API const char *vl_profile_type_name(uint32_t type);
VL_API const char *vl_profile_memory_kind_name(int kind);
VL_API const char *vl_drop_reason_name(uint32_t reason); /* NULL past the last */
VL_API void vl_profile_describe(const vl_profile_event *event, char *text, size_t bytes);
VL_API double vl_profile_occupancy(uint32_t resident_blocks, uint32_t block_threads,
                                   uint32_t thread_limit);

#ifdef __cplusplus
}
#endif

#endif
