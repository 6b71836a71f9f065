/* The inside of the facade. */
#ifndef VL_ALLOCATORS_PLACES_H
#define VL_ALLOCATORS_PLACES_H

#include "support/stream_uses.h"

#include <pthread.h>
#include <vramlab/facade.h>

typedef struct vl_site {
    vl_base base; /* its meter is the limit, and has the mappings for its source if it has any */
    vl_facade *facade;
    vl_allocator strategy, retry; /* ours to destroy, where there are any */
    vl_allocator ordinary;        /* the top of the stack */
    vl_meter graph_meter;
    vl_allocator_ops view;
} vl_site;

struct vl_facade {
    vl_host_allocator host;
    vl_options options;
    bool prepares_graphs;
    pthread_mutex_t graphs_lock;
    struct vl_graph_pool *graphs;
    int device_count;
    size_t site_count;
    vl_site sites[]; /* the host, pinned memory, and the devices */
};

/* places.c */
vl_status vl_facade_make(const vl_facade_config *config, uint64_t limit_bytes, vl_facade **made,
                         vl_error *error);
vl_status vl_find_site(vl_facade *facade, vl_place place, vl_site **found, vl_error *error);

/* facade_ops.c */
vl_allocator_ops vl_view_of(const vl_site *site);

/* graph_pools.c */
typedef struct vl_graph_pool vl_graph_pool;
/* Adds a reference to the graph's pool, and finds the part of it for one place and stream. */
vl_status vl_enter_graph(vl_site *site, uint64_t graph, void *stream, vl_graph_pool **pool,
                         vl_allocator *part, vl_error *error);
void vl_leave_graph(vl_graph_pool *pool);
void vl_remove_all_graphs(vl_facade *facade);

#endif
