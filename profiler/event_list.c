#include "event_list.h"

enum { BLOCK_BYTES = 256 << 10 };
#define BLOCK_EVENTS ((BLOCK_BYTES - sizeof(event_block)) / sizeof(vl_profile_event))

vl_profile_event *event_list_add(event_list *self, const vl_host_allocator *host,
                                 const vl_profile_event *event) {
    if (!self->last || self->last->count == BLOCK_EVENTS) {
        event_block *added = host_allocate(host, BLOCK_BYTES);
        if (!added) return NULL;
        *added = (event_block){0};
        *(self->last ? &self->last->next : &self->first) = added;
        self->last = added;
    }
    vl_profile_event *stored = &self->last->events[self->last->count++];
    *stored = *event;
    self->count++;
    return stored;
}

const vl_profile_event *event_list_at(const event_list *self, uint64_t index) {
    const event_block *block = self->first;
    for (; block && index >= block->count; block = block->next) index -= block->count;
    return block ? &block->events[index] : NULL;
}

void event_list_adopt(event_list *self, event_list *other) {
    if (!other->first) return;
    *(self->last ? &self->last->next : &self->first) = other->first;
    self->last = other->last;
    self->count += other->count;
    *other = (event_list){0};
}

void event_list_clear(event_list *self, const vl_host_allocator *host) {
    for (event_block *block = self->first, *next = NULL; block; block = next) {
        next = block->next;
        host_free(host, block);
    }
    *self = (event_list){0};
}
