/* Graphs that are built node by node. Except for copies, the runtime's parameters of each type of
 * node are laid out as the driver's. */
#include "runtime.h"

static CUcontext current(void) {
    CUcontext found = NULL;
    cuCtxGetCurrent(&found);
    return found;
}

/* Where a node's parameters go: to a new node, to a node, or to an executable's copy of one. */
typedef struct target {
    CUgraphNode *made;
    CUgraph graph;
    const CUgraphNode *after;
    size_t count;
    CUgraphExec executable;
    CUgraphNode node;
} target;

static int give(target to, CUgraphNodeParams *given) {
    if (to.executable) return (int)cuGraphExecNodeSetParams(to.executable, to.node, given);
    if (to.node) return (int)cuGraphNodeSetParams(to.node, given);
    return (int)cuGraphAddNode(to.made, to.graph, to.after, NULL, to.count, given);
}

static int give_part(target to, CUgraphNodeType type, const void *part, size_t bytes) {
    CUgraphNodeParams given = {.type = type};
    REQUIRE(part, InvalidValue);
    memcpy(given.reserved1, part, bytes);
    return give(to, &given);
}

static int give_copy(target to, const struct cudaMemcpy3DParms *copy) {
    CUgraphNodeParams given = {.type = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy.copyCtx = current()};
    TRY(describe_copy(copy, &given.memcpy.copyParams));
    return give(to, &given);
}

static int give_line(target to, void *destination, const void *source, size_t bytes,
                     enum cudaMemcpyKind kind) {
    return give_copy(to, &(struct cudaMemcpy3DParms){.dstPtr.ptr = destination,
                                                     .srcPtr.ptr = (void *)source,
                                                     .extent = {bytes, 1, 1},
                                                     .kind = kind});
}

static int give_symbol_copy(target to, const void *symbol, void *other, size_t bytes, size_t offset,
                            enum cudaMemcpyKind kind, bool writes_symbol) {
    CUdeviceptr address = 0;
    size_t size = 0;
    TRY(find_symbol(symbol, &address, &size));
    REQUIRE(vl_add(offset, bytes) <= size, InvalidValue);
    void *place = (void *)(uintptr_t)(address + offset);
    return writes_symbol ? give_line(to, place, other, bytes, kind)
                         : give_line(to, other, place, bytes, kind);
}

static int give_any(target to, struct cudaGraphNodeParams *given) {
    REQUIRE(given, InvalidValue);
    return given->type == cudaGraphNodeTypeMemcpy ? give_copy(to, &given->memcpy.copyParams)
                                                  : give(to, (CUgraphNodeParams *)given);
}

static int get_kernel(CUgraphNode node, struct cudaKernelNodeParams *found) {
    CUDA_KERNEL_NODE_PARAMS kept;
    REQUIRE(found, InvalidValue);
    TRY(cuGraphKernelNodeGetParams(node, &kept));
    memcpy(found, &kept, sizeof *found);
    return 0;
}

#define ADDING cudaGraphNode_t *made, cudaGraph_t graph, const cudaGraphNode_t *after, size_t count
#define NEW_NODE ((target){made, graph, after, .count = count})
#define SPREAD(...) __VA_ARGS__
/* `body` uses `to`. */
#define GIVING(name, parameters, where, body)                                                      \
    cudaError_t name parameters {                                                                  \
        const int error = bind_context();                                                          \
        const target to = where;                                                                   \
        return finish(error ? error : (body));                                                     \
    }
#define NODE_CALLS(Name, suffix, parameters, body)                                                 \
    GIVING(cudaGraphAdd##Name##Node##suffix, (ADDING, SPREAD parameters), NEW_NODE, body)          \
    GIVING(cudaGraph##Name##NodeSetParams##suffix, (cudaGraphNode_t node, SPREAD parameters),      \
           (target){.node = node}, body)                                                           \
    GIVING(cudaGraphExec##Name##NodeSetParams##suffix,                                             \
           (cudaGraphExec_t executable, cudaGraphNode_t node, SPREAD parameters),                  \
           ((target){.executable = executable, .node = node}), body)

NODE_CALLS(Kernel, , (const struct cudaKernelNodeParams *given),
           give_part(to, CU_GRAPH_NODE_TYPE_KERNEL, given, sizeof *given))
NODE_CALLS(Memset, , (const struct cudaMemsetParams *given),
           give_part(to, CU_GRAPH_NODE_TYPE_MEMSET, given, sizeof *given))
NODE_CALLS(Host, , (const struct cudaHostNodeParams *given),
           give_part(to, CU_GRAPH_NODE_TYPE_HOST, given, sizeof *given))
NODE_CALLS(Memcpy, , (const struct cudaMemcpy3DParms *given), give_copy(to, given))
NODE_CALLS(Memcpy, 1D,
           (void *destination, const void *source, size_t bytes, enum cudaMemcpyKind kind),
           give_line(to, destination, source, bytes, kind))
NODE_CALLS(Memcpy, ToSymbol,
           (const void *symbol, const void *source, size_t bytes, size_t offset,
            enum cudaMemcpyKind kind),
           give_symbol_copy(to, symbol, (void *)source, bytes, offset, kind, true))
NODE_CALLS(Memcpy, FromSymbol,
           (void *destination, const void *symbol, size_t bytes, size_t offset,
            enum cudaMemcpyKind kind),
           give_symbol_copy(to, symbol, destination, bytes, offset, kind, false))

WITH_CONTEXT(cudaGraphNodeSetParams, (cudaGraphNode_t node, struct cudaGraphNodeParams *given),
             give_any((target){.node = node}, given))
WITH_CONTEXT(cudaGraphExecNodeSetParams,
             (cudaGraphExec_t executable, cudaGraphNode_t node, struct cudaGraphNodeParams *given),
             give_any((target){.executable = executable, .node = node}, given))
WITH_CONTEXT(cudaGraphAddEmptyNode, (ADDING), cuGraphAddEmptyNode(made, graph, after, count))
WITH_CONTEXT(cudaGraphAddChildGraphNode, (ADDING, cudaGraph_t child),
             cuGraphAddChildGraphNode(made, graph, after, count, child))
WITH_CONTEXT(cudaGraphAddEventRecordNode, (ADDING, cudaEvent_t event),
             cuGraphAddEventRecordNode(made, graph, after, count, event))
WITH_CONTEXT(cudaGraphAddEventWaitNode, (ADDING, cudaEvent_t event),
             cuGraphAddEventWaitNode(made, graph, after, count, event))
WITH_CONTEXT(cudaGraphAddMemAllocNode, (ADDING, struct cudaMemAllocNodeParams *given),
             cuGraphAddMemAllocNode(made, graph, after, count, (CUDA_MEM_ALLOC_NODE_PARAMS *)given))
WITH_CONTEXT(cudaGraphAddMemFreeNode, (ADDING, void *pointer),
             cuGraphAddMemFreeNode(made, graph, after, count, address_of(pointer)))
WITH_CONTEXT(cudaGraphKernelNodeGetParams,
             (cudaGraphNode_t node, struct cudaKernelNodeParams *found), get_kernel(node, found))
WITH_CONTEXT(cudaGraphMemsetNodeGetParams, (cudaGraphNode_t node, struct cudaMemsetParams *found),
             cuGraphMemsetNodeGetParams(node, (CUDA_MEMSET_NODE_PARAMS *)found))
WITH_CONTEXT(cudaGraphHostNodeGetParams, (cudaGraphNode_t node, struct cudaHostNodeParams *found),
             cuGraphHostNodeGetParams(node, (CUDA_HOST_NODE_PARAMS *)found))
WITH_CONTEXT(cudaGraphMemAllocNodeGetParams,
             (cudaGraphNode_t node, struct cudaMemAllocNodeParams *found),
             cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)found))
WITH_CONTEXT(cudaGraphMemFreeNodeGetParams, (cudaGraphNode_t node, void *found),
             cuGraphMemFreeNodeGetParams(node, found))
WITH_CONTEXT(cudaGraphChildGraphNodeGetGraph, (cudaGraphNode_t node, cudaGraph_t *found),
             cuGraphChildGraphNodeGetGraph(node, found))
WITH_CONTEXT(cudaGraphExecChildGraphNodeSetParams,
             (cudaGraphExec_t executable, cudaGraphNode_t node, cudaGraph_t child),
             cuGraphExecChildGraphNodeSetParams(executable, node, child))
WITH_CONTEXT(cudaGraphKernelNodeSetAttribute,
             (cudaGraphNode_t node, cudaKernelNodeAttrID which,
              const cudaKernelNodeAttrValue *value),
             cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)which,
                                           (const CUkernelNodeAttrValue *)value))
WITH_CONTEXT(cudaGraphKernelNodeGetAttribute,
             (cudaGraphNode_t node, cudaKernelNodeAttrID which, cudaKernelNodeAttrValue *value),
             cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)which,
                                           (CUkernelNodeAttrValue *)value))

#define EVENT_CALLS(Name)                                                                          \
    WITH_CONTEXT(cudaGraphEvent##Name##NodeGetEvent, (cudaGraphNode_t node, cudaEvent_t * event),  \
                 cuGraphEvent##Name##NodeGetEvent(node, event))                                    \
    WITH_CONTEXT(cudaGraphEvent##Name##NodeSetEvent, (cudaGraphNode_t node, cudaEvent_t event),    \
                 cuGraphEvent##Name##NodeSetEvent(node, event))                                    \
    WITH_CONTEXT(cudaGraphExecEvent##Name##NodeSetEvent,                                           \
                 (cudaGraphExec_t executable, cudaGraphNode_t node, cudaEvent_t event),            \
                 cuGraphExecEvent##Name##NodeSetEvent(executable, node, event))
EVENT_CALLS(Record)
EVENT_CALLS(Wait)

WITH_CONTEXT(cudaGraphCreate, (cudaGraph_t * graph, unsigned flags), cuGraphCreate(graph, flags))
WITH_CONTEXT(cudaGraphClone, (cudaGraph_t * clone, cudaGraph_t graph), cuGraphClone(clone, graph))
WITH_CONTEXT(cudaGraphNodeFindInClone,
             (cudaGraphNode_t * copy, cudaGraphNode_t node, cudaGraph_t clone),
             cuGraphNodeFindInClone(copy, node, clone))
WITH_CONTEXT(cudaGraphDestroyNode, (cudaGraphNode_t node), cuGraphDestroyNode(node))
WITH_CONTEXT(cudaGraphNodeGetType, (cudaGraphNode_t node, enum cudaGraphNodeType *type),
             cuGraphNodeGetType(node, (CUgraphNodeType *)type))
WITH_CONTEXT(cudaGraphGetRootNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
             cuGraphGetRootNodes(graph, nodes, count))
WITH_CONTEXT(cudaGraphNodeSetEnabled,
             (cudaGraphExec_t executable, cudaGraphNode_t node, unsigned is_enabled),
             cuGraphNodeSetEnabled(executable, node, is_enabled))
WITH_CONTEXT(cudaGraphNodeGetEnabled,
             (cudaGraphExec_t executable, cudaGraphNode_t node, unsigned *is_enabled),
             cuGraphNodeGetEnabled(executable, node, is_enabled))
WITH_CONTEXT(cudaGraphExecGetFlags, (cudaGraphExec_t executable, unsigned long long *flags),
             cuGraphExecGetFlags(executable, (cuuint64_t *)flags))
WITH_CONTEXT(cudaGraphExecUpdate,
             (cudaGraphExec_t executable, cudaGraph_t graph,
              cudaGraphExecUpdateResultInfo *outcome),
             cuGraphExecUpdate(executable, graph, (CUgraphExecUpdateResultInfo *)outcome))
WITH_CONTEXT(cudaGraphInstantiateWithParams,
             (cudaGraphExec_t * executable, cudaGraph_t graph,
              cudaGraphInstantiateParams *settings),
             cuGraphInstantiateWithParams(executable, graph,
                                          (CUDA_GRAPH_INSTANTIATE_PARAMS *)settings))
WITH_CONTEXT(cudaGraphConditionalHandleCreate,
             (cudaGraphConditionalHandle * made, cudaGraph_t graph, unsigned initial,
              unsigned flags),
             cuGraphConditionalHandleCreate((CUgraphConditionalHandle *)made, graph, current(),
                                            initial, flags))
WITH_CONTEXT(cudaStreamBeginCaptureToGraph,
             (cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t *after,
              const cudaGraphEdgeData *edges, size_t count, enum cudaStreamCaptureMode mode),
             cuStreamBeginCaptureToGraph(meant(stream), graph, after,
                                         (const CUgraphEdgeData *)edges, count,
                                         (CUstreamCaptureMode)mode))

/* CUDA 13 gave these a parameter for edges' data. CUDA 12 has that form with "_v2", beside one
 * without it. `before` and `behind` are the other parameters. */
#define EXPORT_WITH_EDGES(name, before, behind, body)                                              \
    EXPORT(LATEST(name, "_v2"), name##_with_edges,                                                 \
           (SPREAD before, CUgraphEdgeData * edges, SPREAD behind), body)                          \
    IN_RUNTIME_12(cudaError_t name##_without_edges(SPREAD before, SPREAD behind) __asm__(#name);   \
                  cudaError_t name##_without_edges(SPREAD before, SPREAD behind) {                 \
                      __attribute__((unused)) CUgraphEdgeData *edges = NULL;                       \
                      const int error = bind_context();                                            \
                      return finish(error ? error : (int)(body));                                  \
                  })
#if RUNTIME_MAJOR == 12
#define IN_RUNTIME_12(...) __VA_ARGS__
#else
#define IN_RUNTIME_12(...)
#endif

EXPORT_WITH_EDGES(cudaGraphAddNode, (CUgraphNode * made, CUgraph graph, const CUgraphNode *after),
                  (size_t count, struct cudaGraphNodeParams *given),
                  ((void)edges, give_any(NEW_NODE, given)))
EXPORT_WITH_EDGES(cudaGraphAddDependencies,
                  (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to), (size_t count),
                  cuGraphAddDependencies(graph, from, to, edges, count))
EXPORT_WITH_EDGES(cudaGraphRemoveDependencies,
                  (CUgraph graph, const CUgraphNode *from, const CUgraphNode *to), (size_t count),
                  cuGraphRemoveDependencies(graph, from, to, edges, count))
EXPORT_WITH_EDGES(cudaGraphGetEdges, (CUgraph graph, CUgraphNode *from, CUgraphNode *to),
                  (size_t *count), cuGraphGetEdges(graph, from, to, edges, count))
EXPORT_WITH_EDGES(cudaGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *nodes),
                  (size_t *count), cuGraphNodeGetDependencies(node, nodes, edges, count))
EXPORT_WITH_EDGES(cudaGraphNodeGetDependentNodes, (CUgraphNode node, CUgraphNode *nodes),
                  (size_t *count), cuGraphNodeGetDependentNodes(node, nodes, edges, count))
EXPORT_WITH_EDGES(cudaStreamUpdateCaptureDependencies, (CUstream stream, CUgraphNode *nodes),
                  (size_t count, unsigned flags),
                  cuStreamUpdateCaptureDependencies(meant(stream), nodes, edges, count, flags))
