#include "queue.h"

void queue_init(vl_event_queue *self, const vl_host_allocator *host, uint64_t string_limit) {
    *self = (vl_event_queue){
        .lock = PTHREAD_MUTEX_INITIALIZER, .host = *host, .string_limit = string_limit};
}

void queue_append(vl_event_queue *self, const vl_profile_event *event, const int64_t *scopes,
                  size_t depth) {
    const vl_host_allocator *host = &self->host;
    queue_contents *own = &self->contents;
    pthread_mutex_lock(&self->lock);
    const char *name = string_intern(&own->names, host, event->name, 0);
    vl_profile_event *stored = name ? event_list_add(&own->events, host, event) : NULL;
    if (stored) {
        stored->name = name;
        stored->annotation =
            string_intern_or_empty(&own->annotations, host, event->annotation, self->string_limit);
        stored->nvtx_range =
            string_intern_or_empty(&own->ranges, host, event->nvtx_range, self->string_limit);
        for (size_t i = 1; i < depth; i++)
            map_add(&own->scope_parents, host, (uint64_t)scopes[i], (uint64_t)scopes[i - 1]);
    } else {
        own->no_memory++;
    }
    pthread_mutex_unlock(&self->lock);
}

void queue_count_drop(vl_event_queue *self) {
    pthread_mutex_lock(&self->lock);
    self->contents.over_limit++;
    pthread_mutex_unlock(&self->lock);
}

queue_contents queue_take(vl_event_queue *self) {
    pthread_mutex_lock(&self->lock);
    queue_contents taken = self->contents;
    self->contents = (queue_contents){.events.spare = taken.events.spare};
    taken.events.spare = NULL;
    pthread_mutex_unlock(&self->lock);
    return taken;
}

void queue_give_back(vl_event_queue *self, queue_contents *taken) {
    pthread_mutex_lock(&self->lock);
    event_list_recycle(&self->contents.events, &taken->events);
    pthread_mutex_unlock(&self->lock);
    queue_contents_clear(taken, &self->host);
}

void queue_clear(vl_event_queue *self) {
    pthread_mutex_lock(&self->lock);
    queue_contents_clear(&self->contents, &self->host);
    self->contents = (queue_contents){0};
    pthread_mutex_unlock(&self->lock);
}

void queue_contents_clear(queue_contents *self, const vl_host_allocator *host) {
    event_list_clear(&self->events, host);
    string_table_clear(&self->names, host);
    string_table_clear(&self->annotations, host);
    string_table_clear(&self->ranges, host);
    map_clear(&self->scope_parents, host);
}
