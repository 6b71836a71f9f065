/* The profiler and its parts, as `vramlab check profiler` sees them. */
#include "annotations.h"
#include "queue.h"

static void export_events(vl_profiler *self, vl_profile_visitor visit, void *context) {
    const vl_profile *profile = vl_profiler_profile(self);
    if (profile) vl_profile_export(profile, visit, context);
}

static void summarize(vl_profiler *self, vl_profile_summary *summary) {
    const vl_profile *profile = vl_profiler_profile(self);
    *summary = (vl_profile_summary){0};
    if (profile) vl_profile_summarize(profile, summary);
}

static int64_t scope_parent(vl_profiler *self, int64_t scope) {
    const vl_profile *profile = vl_profiler_profile(self);
    return profile ? vl_profile_scope_parent(profile, scope) : 0;
}

struct vl_strings {
    vl_host_allocator host;
    string_table table;
};

static vl_strings *strings_create(const vl_host_allocator *host) {
    vl_strings *self = host_zeroed(host, 1, sizeof *self);
    if (self) self->host = *host;
    return self;
}

static const char *strings_intern(vl_strings *self, const char *text, uint64_t limit) {
    return string_intern_or_empty(&self->table, &self->host, text, limit);
}

static uint64_t strings_count(const vl_strings *self) { return self->table.count; }
static void strings_clear(vl_strings *self) { string_table_clear(&self->table, &self->host); }

static void strings_destroy(vl_strings *self) {
    const vl_host_allocator host = self->host;
    strings_clear(self);
    host_free(&host, self);
}

static vl_event_queue *queue_create(const vl_host_allocator *host, uint64_t string_limit) {
    vl_event_queue *self = host_allocate(host, sizeof *self);
    if (self) queue_init(self, host, string_limit);
    return self;
}

static void queue_destroy(vl_event_queue *self) {
    const vl_host_allocator host = self->host;
    queue_clear(self);
    host_free(&host, self);
}

static void queue_move(vl_event_queue *self, vl_event_queue *into_empty) {
    into_empty->contents = queue_take(self);
}

static vl_queue_counts queue_counts(vl_event_queue *self) {
    const queue_contents *own = &self->contents;
    return (vl_queue_counts){own->events.count, own->annotations.count,
                             own->over_limit + own->no_memory};
}

static const vl_profile_event *queue_at(vl_event_queue *self, uint64_t index) {
    return event_list_at(&self->contents.events, index);
}

static int64_t queue_scope_parent(vl_event_queue *self, int64_t scope) {
    return (int64_t)map_get(&self->contents.scope_parents, (uint64_t)scope);
}

const vl_profiler_ops *vramlab_profiler_ops(void) {
    static const vl_profiler_ops ops = {.struct_size = sizeof ops,
                                        .abi_version = VL_PROFILER_ABI_VERSION,
                                        .create = vl_profiler_create,
                                        .destroy = vl_profiler_destroy,
                                        .start = vl_profiler_start,
                                        .stop = vl_profiler_stop,
                                        .export_events = export_events,
                                        .summarize = summarize,
                                        .flush = vl_profiler_flush,
                                        .push_scope = vl_profiler_push,
                                        .pop_scope = vl_profiler_pop,
                                        .scope_parent = scope_parent,
                                        .init_event = vl_profile_event_init,
                                        .type_name = vl_profile_type_name,
                                        .memory_kind_name = vl_profile_memory_kind_name,
                                        .describe = vl_profile_describe,
                                        .occupancy = vl_profile_occupancy,
                                        .strings_create = strings_create,
                                        .strings_destroy = strings_destroy,
                                        .strings_intern = strings_intern,
                                        .strings_count = strings_count,
                                        .strings_clear = strings_clear,
                                        .annotations_create = annotations_create,
                                        .annotations_destroy = annotations_destroy,
                                        .annotations_add = annotations_add,
                                        .annotations_find = annotations_find,
                                        .queue_create = queue_create,
                                        .queue_destroy = queue_destroy,
                                        .queue_append = queue_append,
                                        .queue_count_drop = queue_count_drop,
                                        .queue_take = queue_move,
                                        .queue_clear = queue_clear,
                                        .queue_counts = queue_counts,
                                        .queue_at = queue_at,
                                        .queue_scope_parent = queue_scope_parent};
    return &ops;
}
