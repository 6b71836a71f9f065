#include "map.h"

static map_slot *slot_for(const map *self, uint64_t key) {
    const size_t mask = self->capacity - 1;
    size_t at = mix(key) & mask;
    while (self->slots[at].value && self->slots[at].key != key) at = (at + 1) & mask;
    return &self->slots[at];
}

uint64_t map_get(const map *self, uint64_t key) {
    return self->slots ? slot_for(self, key)->value : 0;
}

static bool grow(map *self, const vl_host_allocator *host) {
    map grown = {.capacity = profiler_max(2 * self->capacity, 16), .count = self->count};
    grown.slots = host_zeroed(host, grown.capacity, sizeof(map_slot));
    if (!grown.slots) return false;
    for (size_t i = 0; i < self->capacity; i++) {
        if (self->slots[i].value) *slot_for(&grown, self->slots[i].key) = self->slots[i];
    }
    host_free(host, self->slots);
    *self = grown;
    return true;
}

bool map_add(map *self, const vl_host_allocator *host, uint64_t key, uint64_t value) {
    if (map_get(self, key)) return true;
    if (4 * self->count >= 3 * self->capacity && !grow(self, host)) return false;
    *slot_for(self, key) = (map_slot){key, value};
    self->count++;
    return true;
}

void map_remove(map *self, uint64_t key) {
    if (!map_get(self, key)) return;
    const size_t mask = self->capacity - 1;
    size_t at = (size_t)(slot_for(self, key) - self->slots);
    self->slots[at].value = 0;
    self->count--;
    /* Later keys of the run may have passed over this slot. */
    for (at = (at + 1) & mask; self->slots[at].value; at = (at + 1) & mask) {
        const map_slot moved = self->slots[at];
        self->slots[at].value = 0;
        *slot_for(self, moved.key) = moved;
    }
}

void map_clear(map *self, const vl_host_allocator *host) {
    host_free(host, self->slots);
    *self = (map){0};
}
