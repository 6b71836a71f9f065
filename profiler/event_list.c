#include "event_list.h"

#include <sys/mman.h>

enum { CACHE_LINE_BYTES = 64 };
enum { BLOCK_BYTES = 256 << 10, LARGEST_BLOCK_BYTES = 16 << 20, HUGE_PAGE_BYTES = 2 << 20 };

/* Faulting small pages in would take as long as decoding the records that fill them. */
static void ask_for_huge_pages(void *block, size_t bytes) {
    const uintptr_t mask = HUGE_PAGE_BYTES - 1;
    const uintptr_t start = ((uintptr_t)block + mask) & ~mask,
                    end = ((uintptr_t)block + bytes) & ~mask;
    if (start < end) madvise((void *)start, end - start, MADV_HUGEPAGE);
}

static vl_profile_event *add(event_list *self, const vl_host_allocator *host,
                             const vl_profile_event *event, size_t block_bytes) {
    if (!self->last || self->last->count == self->last->capacity) {
        event_block *added = self->spare ? self->spare : host_allocate(host, block_bytes);
        if (!added) return NULL;
        if (self->spare) self->spare = added->next;
        ask_for_huge_pages(added, block_bytes);
        *added = (event_block){.capacity = (block_bytes - sizeof *added) / sizeof *event};
        *(self->last ? &self->last->next : &self->first) = added;
        self->last = added;
    }
    vl_profile_event *stored = &self->last->events[self->last->count++];
    *stored = *event;
    self->count++;
    /* Else the lock that the caller gives up next would wait for these lines. */
    for (size_t at = 0; at < sizeof *stored; at += CACHE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)(stored + 2) + at), 1);
    return stored;
}

vl_profile_event *event_list_add(event_list *self, const vl_host_allocator *host,
                                 const vl_profile_event *event) {
    return add(self, host, event, BLOCK_BYTES);
}

vl_profile_event *event_list_add_in_bulk(event_list *self, const vl_host_allocator *host,
                                         const vl_profile_event *event) {
    return add(self, host, event,
               profiler_min(profiler_max(self->count * sizeof *event / 2, BLOCK_BYTES),
                            LARGEST_BLOCK_BYTES));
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
    *other = (event_list){.spare = other->spare};
}

void event_list_recycle(event_list *self, event_list *other) {
    if (!other->first) return;
    other->last->next = self->spare;
    self->spare = other->first;
    *other = (event_list){.spare = other->spare};
}

static void free_blocks(const vl_host_allocator *host, event_block *block) {
    for (event_block *next = NULL; block; block = next) {
        next = block->next;
        host_free(host, block);
    }
}

void event_list_clear(event_list *self, const vl_host_allocator *host) {
    free_blocks(host, self->first);
    free_blocks(host, self->spare);
    *self = (event_list){0};
}
