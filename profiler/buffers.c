#include "buffers.h"

enum { USUAL_BUFFER_BYTES = 32 << 10 };

void pool_init(buffer_pool *self, const vl_profiler_config *config) {
    *self = (buffer_pool){.host = config->host,
                          .buffer_bytes =
                              config->buffer_bytes ? config->buffer_bytes : USUAL_BUFFER_BYTES,
                          .limit = or_unlimited(config->max_buffers)};
}

buffer *pool_get(buffer_pool *self) {
    buffer *found = self->idle;
    if (found) {
        self->idle = found->next;
        return found;
    }
    if (self->count >= self->limit) return NULL;
    found = host_allocate(&self->host, sizeof *found + self->buffer_bytes);
    if (!found) return NULL;
    *found = (buffer){.pool = self, .host = self->host};
    self->count++;
    return found;
}

void pool_reclaim(buffer *idle) {
    idle->next = idle->pool->idle;
    idle->pool->idle = idle;
}

void pool_free(buffer *unwanted) {
    const vl_host_allocator host = unwanted->host;
    if (unwanted->pool) unwanted->pool->count--;
    host_free(&host, unwanted);
}

void pool_keep(buffer *filled) {
    buffer_pool *self = filled->pool;
    filled->next = NULL;
    *(self->filled ? &self->last_filled->next : &self->filled) = filled;
    self->last_filled = filled;
}

buffer *pool_take(buffer_pool *self) {
    buffer *taken = self->filled;
    self->filled = NULL;
    return taken;
}

static void free_all(buffer *first) {
    for (buffer *next = NULL; first; first = next) {
        next = first->next;
        pool_free(first);
    }
}

void pool_empty(buffer_pool *self) {
    free_all(pool_take(self));
    free_all(self->idle);
    self->idle = NULL;
}
