/* The blocks that graphs allocate. One enters the ledger when its graph is launched, and leaves at
 * a free, in a graph or outside. graphs.c charges the memory beneath them. */
#include "shim.h"

#include "core/process.h"

#include <errno.h>
#include <stdlib.h>

typedef struct memory_node {
    const void *owner; /* a graph or an executable */
    vl_event event;    /* of the allocation; a free has no bytes */
} memory_node;

/* Under the process's lock. */
static memory_node *nodes;
static _Atomic size_t node_count;
static size_t capacity;

static void append(const void *owner, vl_event event) {
    if (node_count == capacity) {
        memory_node *grown = reallocarray(nodes, 2 * capacity + 16, sizeof *nodes);
        if (!grown) {
            vl_session_fail(vl_the_session, ENOMEM);
            return;
        }
        nodes = grown;
        capacity = 2 * capacity + 16;
    }
    nodes[node_count++] = (memory_node){owner, event};
}

/* Most blocks are freed by their own graph, and need no entry. */
static void add_node(CUgraph graph, vl_event event) {
    vl_process_lock();
    size_t made = event.bytes ? 0 : node_count;
    while (made && (nodes[made - 1].owner != graph || nodes[made - 1].event.handle != event.handle))
        made--;
    if (made)
        nodes[made - 1] = nodes[--node_count];
    else
        append(graph, event);
    vl_self.tally->granted += event.bytes && event.ordinal;
    vl_process_unlock();
}

static CUgraph capturing_graph(const vl_event *event) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    CUgraph graph = NULL;
    if (driver.cuStreamGetCaptureInfo_v3)
        driver.cuStreamGetCaptureInfo_v3(shim_event_stream(event), &status, NULL, &graph, NULL,
                                         NULL, NULL);
    return graph;
}

VL_COLD CUresult shim_note_captured_block(const vl_event *event, CUresult result,
                                          const CUdeviceptr *address) {
    if (result != CUDA_SUCCESS) return result;
    vl_event node = *event;
    if (address)
        node.handle = *address;
    else
        node.bytes = 0;
    add_node(capturing_graph(event), node);
    return result;
}

CUresult shim_note_allocation_node(CUresult result, CUgraph graph,
                                   const CUDA_MEM_ALLOC_NODE_PARAMS *settings) {
    if (result != CUDA_SUCCESS) return result;
    vl_event node = {.point = VL_POINT_ALLOC_ASYNC,
                     .handle = settings->dptr,
                     .bytes = settings->bytesize,
                     .device = (int16_t)settings->poolProps.location.id};
    vl_process_join();
    if (vl_the_session->takes_stacks) node.origin = vl_origin_here(&node);
    add_node(graph, node);
    return shim_note_graph_memory(result);
}

CUresult shim_note_free_node(CUresult result, CUgraph graph, CUdeviceptr address) {
    if (result == CUDA_SUCCESS) add_node(graph, (vl_event){.handle = address});
    return result;
}

CUresult shim_note_node(CUresult result, CUgraph graph, const CUgraphNodeParams *settings) {
    if (result != CUDA_SUCCESS) return result;
    if (settings->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        return shim_note_free_node(result, graph, settings->free.dptr);
    if (settings->type != CU_GRAPH_NODE_TYPE_MEM_ALLOC) return result;
    return shim_note_allocation_node(result, graph,
                                     &(CUDA_MEM_ALLOC_NODE_PARAMS){
                                         .poolProps = settings->alloc.poolProps,
                                         .bytesize = settings->alloc.bytesize,
                                         .dptr = settings->alloc.dptr,
                                     });
}

CUresult shim_note_instance(CUresult result, const CUgraphExec *executable, CUgraph graph) {
    if (result != CUDA_SUCCESS || !node_count) return result;
    vl_process_lock();
    for (size_t i = 0, count = node_count; i < count; i++) {
        if (nodes[i].owner == graph) append(*executable, nodes[i].event);
    }
    vl_process_unlock();
    return result;
}

void shim_forget_graph(const void *owner) {
    if (!node_count) return;
    vl_process_lock();
    for (size_t i = node_count; i-- > 0;) {
        if (nodes[i].owner == owner) nodes[i] = nodes[--node_count];
    }
    vl_process_unlock();
}

/* A relaunch may free the block of the launch before it, so that address is always given up. */
static void run_node(vl_event *node) {
    vl_resource block;
    if (vl_ledger_detach(VL_KIND_POOLED, node->handle, &block)) vl_ledger_retire(node, &block);
    block = (vl_resource){
        .kind = VL_KIND_POOLED, .key = node->handle, .bytes = node->bytes, .device = node->device};
    node->ordinal = 0; /* it was counted as granted at its capture */
    if (node->bytes) vl_ledger_commit(node, &block);
}

/* Copies out the executable's first node from *place on, since the ledger takes the lock itself. */
static bool next_node(CUgraphExec executable, size_t *place, vl_event *node) {
    vl_process_lock();
    while (*place < node_count && nodes[*place].owner != executable) ++*place;
    const bool found = *place < node_count;
    if (found) *node = nodes[(*place)++].event;
    vl_process_unlock();
    return found;
}

CUresult shim_note_launch(const vl_event *event, CUresult result, CUgraphExec executable) {
    vl_event node;
    if (result != CUDA_SUCCESS || !node_count || shim_is_capturing(shim_event_stream(event)))
        return result;
    for (int allocations = 0; allocations < 2; allocations++) { /* frees come first */
        for (size_t place = 0; next_node(executable, &place, &node);) {
            if ((node.bytes != 0) == allocations) run_node(&node);
        }
    }
    return result;
}
