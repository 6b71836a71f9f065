#include "resource_table.h"

#include "base/util.h"

#include <stdlib.h>

enum { FIRST_BUCKET_COUNT = 256, SLAB_NODES = 1023 };

typedef struct vl_node {
    vl_resource resource; /* first, so that an entry is its node */
    struct vl_node *next;
} vl_node;

typedef struct vl_slab {
    struct vl_slab *next;
    vl_node nodes[SLAB_NODES];
} vl_slab;

/* cuMemFree takes all three kinds of device block, so they share their keys. */
static unsigned space_of(unsigned kind) { return kind <= VL_KIND_POOLED ? VL_KIND_DEVICE : kind; }

static vl_node **bucket_of(const vl_table *table, unsigned kind, uint64_t key) {
    return &table->buckets[vl_mix(key + space_of(kind)) & (table->bucket_count - 1)];
}

static void link_node(vl_table *table, vl_node *node) {
    vl_node **bucket = bucket_of(table, node->resource.kind, node->resource.key);
    node->next = *bucket;
    *bucket = node;
}

/* A table that cannot grow still works, with longer chains. */
static void grow(vl_table *table) {
    size_t old_count = table->bucket_count, count = old_count ? 2 * old_count : FIRST_BUCKET_COUNT;
    vl_node **old = table->buckets, **buckets = (vl_node **)calloc(count, sizeof(vl_node *));
    if (!buckets) return;
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (vl_node *node = old[i], *next = NULL; node; node = next) {
            next = node->next;
            link_node(table, node);
        }
    }
    free((void *)old);
}

static void add_slab(vl_table *table) {
    vl_slab *slab = malloc(sizeof *slab);
    if (!slab) return;
    slab->next = table->slabs;
    table->slabs = slab;
    for (size_t i = SLAB_NODES; i-- > 0;) {
        slab->nodes[i].next = table->spare;
        table->spare = &slab->nodes[i];
    }
}

vl_resource *vl_table_insert(vl_table *table, const vl_resource *resource) {
    if (table->count >= table->bucket_count) grow(table);
    if (!table->spare) add_slab(table);
    vl_node *node = table->spare;
    if (!node || !table->buckets) return NULL;
    table->spare = node->next;
    node->resource = *resource;
    link_node(table, node);
    table->count++;
    return &node->resource;
}

vl_resource *vl_table_find(const vl_table *table, vl_kind kind, uint64_t key) {
    if (!table->count) return NULL;
    for (vl_node *node = *bucket_of(table, kind, key); node; node = node->next) {
        if (node->resource.key == key && space_of(node->resource.kind) == space_of(kind))
            return &node->resource;
    }
    return NULL;
}

void vl_table_remove(vl_table *table, vl_resource *entry) {
    vl_node *node = (vl_node *)entry, **link = bucket_of(table, entry->kind, entry->key);
    while (*link != node) link = &(*link)->next;
    *link = node->next;
    node->next = table->spare;
    table->spare = node;
    table->count--;
}

void vl_table_destroy(vl_table *table) {
    for (vl_slab *slab = table->slabs, *next = NULL; slab; slab = next) {
        next = slab->next;
        free(slab);
    }
    free((void *)table->buckets);
    *table = (vl_table){0};
}

vl_resource *vl_table_next(const vl_table *table, const vl_resource *entry) {
    size_t index = 0;
    if (entry) {
        vl_node *next = ((const vl_node *)entry)->next;
        if (next) return &next->resource;
        index = (size_t)(bucket_of(table, entry->kind, entry->key) - table->buckets) + 1;
    }
    for (; index < table->bucket_count; index++) {
        if (table->buckets[index]) return &table->buckets[index]->resource;
    }
    return NULL;
}

const struct vl_origin *vl_table_largest_since(const vl_table *table, uint64_t serial) {
    const vl_resource *largest = NULL;
    for (const vl_resource *entry = NULL; (entry = vl_table_next(table, entry));) {
        if (entry->serial > serial && entry->origin && (!largest || entry->bytes > largest->bytes))
            largest = entry;
    }
    return largest ? largest->origin : NULL;
}
