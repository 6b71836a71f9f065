/* A hash table of resources by (space, key). The caller does the locking. */
#ifndef VL_RESOURCE_TABLE_H
#define VL_RESOURCE_TABLE_H

#include "base/slab.h"
#include "resource.h"

#include <stddef.h>

typedef struct vl_table {
    struct vl_slot *slots;
    vl_slab entries;
    size_t slot_count, count, vacated;
} vl_table;

/* Entries never move. Returns NULL when the host is out of memory. */
vl_resource *vl_table_insert(vl_table *table, const vl_resource *resource);
/* Finds `key` among all the kinds that one call could free along with `kind`. */
vl_resource *vl_table_find(const vl_table *table, vl_kind kind, uint64_t key);
/* Starts to bring in the memory that finding it will read. */
void vl_table_prefetch(const vl_table *table, vl_kind kind, uint64_t key);
void vl_table_remove(vl_table *table, vl_resource *entry);
/* Finds an entry, copies it and removes it. False if there is none. */
bool vl_table_take(vl_table *table, vl_kind kind, uint64_t key, vl_resource *taken);
/* Copies up to `capacity` entries whose kinds' bits are set, and returns how many there are. */
size_t vl_table_list(const vl_table *table, uint32_t kinds, vl_resource *list, size_t capacity);
void vl_table_destroy(vl_table *table);

/* Visits every entry in no order; pass NULL to start. Get the next before removing an entry. */
vl_resource *vl_table_next(const vl_table *table, const vl_resource *entry);

/* The origin of the largest entry that has one and is newer than `serial`, or NULL. */
const struct vl_origin *vl_table_largest_since(const vl_table *table, uint64_t serial);

#endif
