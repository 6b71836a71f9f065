#include "resource_table.h"

#include "base/util.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 256, MOST_SPARSE_SLOTS = 1 << 14 };

/* Open addressing, with the hash in the slot, so that a search reads no entry but its own. A slot
 * that has been vacated keeps its hash, which is never 0. */
typedef struct vl_slot {
    uint64_t hash;
    vl_resource *entry;
} vl_slot;

/* cuMemFree takes all three kinds of device block, so they share their keys. */
static unsigned space_of(unsigned kind) { return kind <= VL_KIND_POOLED ? VL_KIND_DEVICE : kind; }

static uint64_t hash_of(unsigned kind, uint64_t key) {
    return vl_mix(key + space_of(kind)) | (uint64_t)1 << 63;
}

static vl_slot *slot_at(const vl_table *table, uint64_t place) {
    return &table->slots[place & (table->slot_count - 1)];
}

static vl_slot *slot_of(const vl_table *table, const vl_resource *entry) {
    uint64_t place = hash_of(entry->kind, entry->key);
    while (slot_at(table, place)->entry != entry) place++;
    return slot_at(table, place);
}

/* Of two entries with one key, the later is found first. */
static void fill_slot(vl_table *table, vl_slot added) {
    for (uint64_t place = added.hash; added.entry; place++) {
        vl_slot *slot = slot_at(table, place);
        const vl_slot present = *slot;
        if (present.entry && present.hash != added.hash) continue;
        table->vacated -= present.hash && !present.entry;
        *slot = added;
        added = present;
    }
}

/* A small table is kept sparse, so that a search nearly always ends at its first slot. */
static size_t room_in(size_t slot_count) {
    return slot_count <= MOST_SPARSE_SLOTS ? slot_count / 8 : slot_count / 4 * 3;
}

/* A table that cannot grow still works, until it is full. */
VL_COLD static void rebuild(vl_table *table) {
    const vl_table old = *table;
    size_t count = FIRST_SLOT_COUNT;
    while (2 * room_in(count) < 3 * (table->count + 1)) count *= 2;
    vl_slot *slots = vl_allocate_large(count * sizeof *slots);
    if (!slots) return;
    table->slots = memset(slots, 0, count * sizeof *slots);
    table->slot_count = count;
    table->vacated = 0;
    for (size_t i = 0; i < old.slot_count; i++) fill_slot(table, old.slots[i]);
    free(old.slots);
}

vl_resource *vl_table_insert(vl_table *table, const vl_resource *resource) {
    if (table->count + table->vacated >= room_in(table->slot_count)) rebuild(table);
    const bool has_room = table->count + table->vacated + 1 < table->slot_count;
    vl_resource *entry = has_room ? vl_slab_take(&table->entries, sizeof *entry) : NULL;
    if (!entry) return NULL;
    *entry = *resource;
    fill_slot(table, (vl_slot){hash_of(entry->kind, entry->key), entry});
    table->count++;
    return entry;
}

static vl_slot *find_slot(const vl_table *table, vl_kind kind, uint64_t key) {
    const uint64_t hash = hash_of(kind, key);
    if (!table->count) return NULL;
    for (uint64_t place = hash; slot_at(table, place)->hash; place++) {
        vl_slot *slot = slot_at(table, place);
        if (slot->hash != hash || !slot->entry) continue;
        vl_prefetch(slot->entry, sizeof *slot->entry);
        if (slot->entry->key == key && space_of(slot->entry->kind) == space_of(kind)) return slot;
    }
    return NULL;
}

vl_resource *vl_table_find(const vl_table *table, vl_kind kind, uint64_t key) {
    const vl_slot *slot = find_slot(table, kind, key);
    return slot ? slot->entry : NULL;
}

void vl_table_prefetch(const vl_table *table, vl_kind kind, uint64_t key) {
    if (table->count) __builtin_prefetch(slot_at(table, hash_of(kind, key)));
}

static void vacate(vl_table *table, vl_slot *slot) {
    vl_slab_give(&table->entries, slot->entry, sizeof *slot->entry);
    slot->entry = NULL;
    table->vacated++;
    /* No search needs to pass a vacated slot that lies before an empty one. */
    uint64_t place = (uint64_t)(slot - table->slots);
    for (; !slot_at(table, place + 1)->hash && slot->hash && !slot->entry; table->vacated--) {
        slot->hash = 0;
        slot = slot_at(table, --place);
    }
    table->count--;
}

void vl_table_remove(vl_table *table, vl_resource *entry) { vacate(table, slot_of(table, entry)); }

bool vl_table_take(vl_table *table, vl_kind kind, uint64_t key, vl_resource *taken) {
    vl_slot *slot = find_slot(table, kind, key);
    if (!slot) return false;
    *taken = *slot->entry;
    vacate(table, slot);
    return true;
}

size_t vl_table_list(const vl_table *table, uint32_t kinds, vl_resource *list, size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < table->slot_count; i++) {
        const vl_resource *entry = table->slots[i].entry;
        if (!entry || !(kinds >> entry->kind & 1)) continue;
        if (count < capacity) list[count] = *entry;
        count++;
    }
    return count;
}

void vl_table_destroy(vl_table *table) {
    vl_slab_clear(&table->entries);
    free(table->slots);
    *table = (vl_table){0};
}

vl_resource *vl_table_next(const vl_table *table, const vl_resource *entry) {
    size_t index = entry ? (size_t)(slot_of(table, entry) - table->slots) + 1 : 0;
    while (index < table->slot_count && !table->slots[index].entry) index++;
    return index < table->slot_count ? table->slots[index].entry : NULL;
}

const struct vl_origin *vl_table_largest_since(const vl_table *table, uint64_t serial) {
    const vl_resource *largest = NULL;
    for (const vl_resource *entry = NULL; (entry = vl_table_next(table, entry));) {
        if (entry->serial > serial && entry->origin && (!largest || entry->bytes > largest->bytes))
            largest = entry;
    }
    return largest ? largest->origin : NULL;
}
