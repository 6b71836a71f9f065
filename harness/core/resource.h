#ifndef VL_RESOURCE_H
#define VL_RESOURCE_H

#include "label.h"

#include <stdbool.h>
#include <stdint.h>

/* The numbers are part of the capture format: add at the end. */
typedef enum vl_kind {
    /* Keyed by address. */
    VL_KIND_DEVICE,
    VL_KIND_MANAGED,
    VL_KIND_POOLED, /* parent: the front's record of its pool */
    VL_KIND_PINNED,
    VL_KIND_REGISTERED,
    VL_KIND_RESERVATION,
    VL_KIND_MAPPING, /* parent: the key of its VL_KIND_PHYSICAL */
    /* Keyed by handle. */
    VL_KIND_ARRAY,
    VL_KIND_PHYSICAL, /* keyed by serial: it outlives its handle while it is mapped */
    VL_KIND_HANDLE,   /* parent: the key of its VL_KIND_PHYSICAL */
    VL_KIND_EVENT,
    VL_KIND_STREAM,
    VL_KIND_POOL,
    VL_KIND_CONTEXT,
    VL_KIND_PAGE, /* shared by small blocks; keyed by its address plus the device's ordinal */
    VL_KIND_COUNT,
    VL_KIND_TENSOR = VL_KIND_COUNT, /* never in the ledger; parent: its stream */
    VL_KIND_PINNED_TENSOR,          /* likewise; keyed by what its cache knows it by */
    VL_KIND_CAPACITY = 24
} vl_kind;

/* One live thing that a process got from the driver. */
typedef struct vl_resource {
    uint64_t key;
    uint64_t bytes;   /* as requested */
    uint64_t charge;  /* against the limit; 0 where a page or a pool carries it */
    uint64_t parent;  /* see vl_kind */
    uint64_t context; /* the context that takes it along when destroyed, or 0 */
    uint64_t serial;  /* rises with each resource, so it tells apart two uses of one address */
    struct vl_origin *origin; /* of memory, if its stack was taken */
    vl_label label;
    uint32_t references;
    int16_t device; /* -1 for host memory */
    uint8_t kind;   /* a vl_kind */
    bool writable;  /* of a mapping: access has been granted */
    bool for_cache; /* of a reservation: a framework made it to serve a tensor */
} vl_resource;

static inline bool vl_kind_has_address(unsigned kind) { return kind <= VL_KIND_MAPPING; }

/* Whether the resource is memory itself, rather than a name for some. */
static inline bool vl_kind_is_memory(unsigned kind) {
    return kind <= VL_KIND_REGISTERED || kind == VL_KIND_ARRAY || kind == VL_KIND_PHYSICAL;
}

#endif
