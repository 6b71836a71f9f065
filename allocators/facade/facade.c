/* Routing a request to its place or its graph, and a block back to where it came from. */
#include "places.h"

typedef struct allocation {
    vl_allocation shown; /* first, so that the caller's pointer is ours */
    _Atomic uint64_t references;
    vl_site *site;
    vl_allocator origin;
    vl_graph_pool *graph;
    _Atomic bool shared_in_graph; /* by streams that the graph may not order, so it is not reused */
    vl_request request;
    vl_block block;
} allocation;

static vl_status take_for_graph(allocation *made, uint64_t graph, vl_error *error) {
    VL_TRY(vl_enter_graph(made->site, graph, made->request.stream, &made->graph, &made->origin,
                          error));
    vl_status status = vl_allocate(made->origin, &made->request, &made->block, error);
    if (status == VL_ERR_OOM) {
        vl_release(made->site->ordinary, NULL, NULL);
        status = vl_allocate(made->origin, &made->request, &made->block, error);
    }
    if (status != VL_OK) vl_leave_graph(made->graph);
    return status;
}

static vl_status take(allocation *made, vl_error *error) {
    uint64_t graph = 0;
    if (!made->request.bytes) return VL_OK;
    VL_TRY(vl_admit(&made->site->base, &made->request, error));
    if (made->request.kind == VL_MEMORY_DEVICE)
        VL_TRY(vl_capture_of(made->request.stream, &graph, error));
    if (graph) return take_for_graph(made, graph, error);
    made->origin = made->site->ordinary;
    return vl_allocate(made->origin, &made->request, &made->block, error);
}

vl_status vl_facade_allocate(vl_facade *facade, vl_place place, size_t bytes, void *stream,
                             vl_allocation **made, vl_error *error) {
    vl_site *site = NULL;
    error = VL_OR_IGNORED(error);
    VL_TRY(vl_find_site(facade, place, &site, error));
    allocation *own = vl_new_record(facade->host, sizeof *own, error);
    if (!own) return VL_ERR_OOM;
    own->site = site;
    own->request = (vl_request){
        .bytes = bytes, .stream = stream, .device = site->base.setup.device, .kind = place.kind};
    const vl_status status = take(own, error);
    if (status != VL_OK) {
        vl_free_record(facade->host, own);
        return status;
    }
    vl_gauge_add(&site->base.usage.in_use, own->block.bytes);
    own->references = 1;
    own->shown = (vl_allocation){own->block.pointer, own->block.bytes, place, stream};
    *made = &own->shown;
    return VL_OK;
}

vl_allocation *vl_allocation_share(vl_allocation *shared) {
    ((allocation *)shared)->references++;
    return shared;
}

vl_status vl_allocation_free(vl_allocation *freed, vl_error *error) {
    allocation *own = (allocation *)freed;
    vl_status status = VL_OK;
    if (!own || --own->references) return VL_OK;
    own->site->base.usage.in_use.now -= own->block.bytes;
    if (own->block.pointer && !own->shared_in_graph)
        status = vl_deallocate(own->origin, &own->request, &own->block, error);
    if (own->graph) vl_leave_graph(own->graph);
    vl_free_record(own->site->facade->host, own);
    return status;
}

vl_status vl_allocation_record(vl_allocation *used, void *stream, vl_error *error) {
    allocation *own = (allocation *)used;
    if (!own->block.pointer) return VL_OK;
    if (!own->graph) return vl_record(own->origin, &own->request, &own->block, stream, error);
    if (stream != own->request.stream) own->shared_in_graph = true;
    return VL_OK;
}

vl_status vl_facade_release(vl_facade *facade, vl_place place, uint64_t *released_bytes,
                            vl_error *error) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(facade, place, &site, VL_OR_IGNORED(error)));
    return vl_release(site->ordinary, released_bytes, error);
}

vl_status vl_facade_stats(vl_facade *facade, vl_place place, vl_allocator_stats *stats,
                          vl_error *error) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(facade, place, &site, VL_OR_IGNORED(error)));
    return vl_base_stats(site, place.device, stats);
}

vl_status vl_facade_allocator(vl_facade *facade, vl_place place, vl_allocator *view,
                              vl_error *error) {
    vl_site *site = NULL;
    VL_TRY(vl_find_site(facade, place, &site, VL_OR_IGNORED(error)));
    *view = (vl_allocator){&site->view, site};
    return VL_OK;
}
