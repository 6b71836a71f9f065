/* Private pools, which keep every address that a graph was captured with. */
#include "places.h"

/* A capture may fork into streams that nothing orders, so each has a part of its own. */
typedef struct part {
    struct part *next;
    const vl_site *site;
    vl_stream_key stream;
    vl_allocator strategy;
} part;

struct vl_graph_pool {
    struct vl_graph_pool *next;
    uint64_t id;
    vl_host_allocator host;
    part *parts;
    _Atomic uint64_t references; /* the facade's until it is removed, and each live block */
};

static vl_graph_pool **link_to(vl_facade *facade, uint64_t id) {
    vl_graph_pool **link = &facade->graphs;
    while (*link && (*link)->id != id) link = &(*link)->next;
    return link;
}

static vl_status add_pool(vl_facade *facade, uint64_t id, vl_error *error) {
    vl_graph_pool **link = link_to(facade, id);
    if (facade->options.strategy != VL_AUTO_GROWTH)
        return vl_report(error, VL_ERR_INVALID,
                         "a graph pool needs allocator_strategy=auto_growth");
    if (*link)
        return vl_report(error, VL_ERR_INVALID, "graph %llu has a pool already",
                         (unsigned long long)id);
    vl_graph_pool *made = vl_new_record(facade->host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (vl_graph_pool){.id = id, .host = facade->host, .references = 1};
    *link = made;
    return VL_OK;
}

vl_status vl_facade_prepare_graph(vl_facade *facade, uint64_t graph, vl_error *error) {
    pthread_mutex_lock(&facade->graphs_lock);
    const vl_status status = add_pool(facade, graph, VL_OR_IGNORED(error));
    pthread_mutex_unlock(&facade->graphs_lock);
    return status;
}

void vl_leave_graph(vl_graph_pool *pool) {
    if (--pool->references) return;
    for (part *first = NULL; (first = pool->parts);) {
        pool->parts = first->next;
        vl_allocator_destroy(&first->strategy);
        vl_free_record(pool->host, first);
    }
    vl_free_record(pool->host, pool);
}

vl_status vl_facade_remove_graph(vl_facade *facade, uint64_t graph, vl_error *error) {
    pthread_mutex_lock(&facade->graphs_lock);
    vl_graph_pool **link = link_to(facade, graph), *removed = *link;
    if (removed) *link = removed->next;
    pthread_mutex_unlock(&facade->graphs_lock);
    if (!removed)
        return vl_report(VL_OR_IGNORED(error), VL_ERR_INVALID, "graph %llu has no pool",
                         (unsigned long long)graph);
    vl_leave_graph(removed);
    return VL_OK;
}

void vl_remove_all_graphs(vl_facade *facade) {
    while (facade->graphs) vl_facade_remove_graph(facade, facade->graphs->id, NULL);
}

vl_status vl_facade_graph_of(void *stream, uint64_t *graph, vl_error *error) {
    VL_TRY(vl_capture_of(stream, graph, VL_OR_IGNORED(error)));
    return *graph ? VL_OK
                  : vl_report(VL_OR_IGNORED(error), VL_ERR_STATE, "the stream is not capturing");
}

static vl_status find_part(vl_graph_pool *pool, vl_site *site, vl_stream_key stream,
                           vl_allocator *found, vl_error *error) {
    for (const part *next = pool->parts; next; next = next->next) {
        if (next->site == site && vl_same_stream(next->stream, stream))
            return *found = next->strategy, VL_OK;
    }
    vl_setup setup = vl_inner_setup(&site->base);
    setup.source = vl_metered(&site->graph_meter);
    setup.granule = 0;
    setup.keeps_chunks = true;
    part *made = vl_new_record(pool->host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (part){.next = pool->parts, .site = site, .stream = stream};
    const vl_status status = vl_make_auto_growth(&setup, &made->strategy, error);
    if (status != VL_OK) {
        vl_free_record(pool->host, made);
        return status;
    }
    pool->parts = made;
    *found = made->strategy;
    return VL_OK;
}

static vl_status enter(vl_site *site, uint64_t graph, void *stream, vl_graph_pool **pool,
                       vl_allocator *found, vl_error *error) {
    vl_graph_pool **link = link_to(site->facade, graph);
    if (!*link && site->facade->prepares_graphs) VL_TRY(add_pool(site->facade, graph, error));
    if (!*link)
        return vl_report(
            error, VL_ERR_STATE,
            "the stream is capturing graph %llu, which has no pool; call vl_facade_prepare_graph()",
            (unsigned long long)graph);
    VL_TRY(find_part(*link, site, vl_key_of(stream), found, error));
    (*link)->references++;
    *pool = *link;
    return VL_OK;
}

vl_status vl_enter_graph(vl_site *site, uint64_t graph, void *stream, vl_graph_pool **pool,
                         vl_allocator *part, vl_error *error) {
    pthread_mutex_lock(&site->facade->graphs_lock);
    const vl_status status = enter(site, graph, stream, pool, part, error);
    pthread_mutex_unlock(&site->facade->graphs_lock);
    return status;
}
