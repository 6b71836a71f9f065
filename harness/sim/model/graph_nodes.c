/* The parameters of each type of node. Every call that gives them goes through CUgraphNodeParams.
 */
#include "graphs.h"
#include "launches.h"

enum { MOST_BODIES = 1 << 16 };

/* A node's attributes outlast a change of its parameters. */
static CUresult describe_kernel(const CUDA_KERNEL_NODE_PARAMS_v3 *given, const launch *old,
                                work *made) {
    context *owner = NULL;
    launch_request asked = {given->func ? given->func : (CUfunction)given->kern,
                            {given->gridDimX, given->gridDimY, given->gridDimZ},
                            {given->blockDimX, given->blockDimY, given->blockDimZ},
                            given->sharedMemBytes,
                            given->kernelParams,
                            given->extra,
                            .cooperative = old && old->given.cooperative};
    if (old && !old->kernel->symbol->exact_cluster[0])
        memcpy(asked.cluster, old->given.cluster, sizeof asked.cluster);
    TRY(current_context(&owner));
    return make_launch(owner, &asked, made);
}

static CUresult describe_fill(const CUDA_MEMSET_NODE_PARAMS_v2 *given, work *made) {
    const unsigned bytes = given->elementSize;
    REQUIRE((bytes == 1 || bytes == 2 || bytes == 4) && given->width && given->height,
            INVALID_VALUE);
    REQUIRE(given->height == 1 || given->pitch >= given->width * bytes, INVALID_VALUE);
    *made = (work){WORK_FILL,
                   .to = {given->dst, given->pitch, 0, SIDE_DEVICE},
                   .width = vl_multiply(given->width, bytes),
                   .height = given->height,
                   .depth = 1,
                   .value = given->value,
                   .element_bytes = bytes};
    return CUDA_SUCCESS;
}

static CUresult describe_memory(graph *in, CUgraphNodeParams *given, work *made) {
    const bool allocates = given->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    device *from = NULL;
    REQUIRE(!in->is_child, NOT_SUPPORTED);
    *made = (work){.kind = allocates ? WORK_ALLOCATE : WORK_FREE, .to.address = given->free.dptr};
    if (!allocates) return claim_free(in, given->free.dptr);
    REQUIRE(given->alloc.bytesize && !find_device(given->alloc.poolProps.location.id, &from),
            INVALID_VALUE);
    TRY(place_graph_block(in, from, given->alloc.bytesize, &made->to.address));
    given->alloc.dptr = made->to.address;
    return CUDA_SUCCESS;
}

static CUresult check_access(const work *asked) {
    context *owner = NULL;
    view used = {0};
    TRY(current_context(&owner));
    CUresult result = open_view(&used, &asked->to, asked, owner->device, true);
    close_view(&used);
    if (!result && asked->kind == WORK_COPY)
        result = open_view(&used, &asked->from, asked, owner->device, false);
    close_view(&used);
    return result;
}

/* The caller releases the payload. */
static CUresult describe(graph *in, CUgraphNodeParams *given, const launch *old, work *made) {
    const condition *named =
        object_of(HANDLE_CONDITION, (const void *)(uintptr_t)given->conditional.handle);
    const graph *child = object_of(HANDLE_GRAPH, given->graph.graph);
    *made = (work){.kind = WORK_NOTHING};
    switch (given->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return describe_kernel(&given->kernel, old, made);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        TRY(describe_copy(&given->memcpy.copyParams, made));
        return check_access(made);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        TRY(describe_fill(&given->memset, made));
        return check_access(made);
    case CU_GRAPH_NODE_TYPE_HOST:
        *made = (work){WORK_CALLBACK, .callback = given->host.fn, .argument = given->host.userData};
        return made->callback ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE: return describe_memory(in, given, made);
    case CU_GRAPH_NODE_TYPE_EMPTY: return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return object_of(HANDLE_EVENT, given->eventWait.event) ? CUDA_SUCCESS
                                                               : CUDA_ERROR_INVALID_VALUE;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        REQUIRE(child && child != in, INVALID_VALUE);
        if (given->graph.ownership)
            return (CUresult)vl_model_unimplemented("moving a graph into a node");
        return has_memory_nodes(child) || child->conditions ? CUDA_ERROR_NOT_SUPPORTED
                                                            : CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL: {
        const unsigned type = given->conditional.type, most = type == CU_GRAPH_COND_TYPE_IF ? 2
                                                              : type == CU_GRAPH_COND_TYPE_WHILE
                                                                  ? 1
                                                                  : MOST_BODIES;
        return named && type <= CU_GRAPH_COND_TYPE_SWITCH && given->conditional.size - 1 < most
                   ? CUDA_SUCCESS
                   : CUDA_ERROR_INVALID_VALUE;
    }
    default:
        return (CUresult)vl_model_unimplemented(
            "graph nodes for semaphores and batches of memory operations");
    }
}

static void give_children(node *to, unsigned count, const graph *like) {
    to->children = (graph **)model_resize(NULL, count, sizeof(graph *));
    to->child_handles = (CUgraph *)model_resize(NULL, count, sizeof(CUgraph));
    for (; to->child_count < count; to->child_count++) {
        graph *child = to->children[to->child_count] =
            like ? copy_graph(like, false) : new_graph(false);
        child->is_child = true;
        to->child_handles[to->child_count] = child->handle = open_handle(HANDLE_GRAPH, child);
    }
}

static bool has_event(CUgraphNodeType type) {
    return type == CU_GRAPH_NODE_TYPE_WAIT_EVENT || type == CU_GRAPH_NODE_TYPE_EVENT_RECORD;
}

CUresult cuGraphAddNode_v2(CUgraphNode *handle, CUgraph to, const CUgraphNode *after,
                           const CUgraphEdgeData *edges, size_t count, CUgraphNodeParams *given) {
    load_kernels_library();
    ENTER_GRAPH(to);
    node **earlier = NULL;
    work asked;
    (void)edges;
    REQUIRE(handle && given, INVALID_VALUE);
    for (size_t i = 0; after && i < count; i++) {
        for (size_t j = 0; j < i; j++) REQUIRE(after[i] != after[j], INVALID_VALUE);
    }
    TRY(find_nodes(found, after, count, &earlier));
    const CUresult result = describe(found, given, NULL, &asked);
    node *added = result ? NULL : add_node(found, &asked, earlier, count);
    free((void *)earlier);
    if (!added) return result;
    release_payload(asked.payload);
    added->type = given->type;
    if (asked.kind == WORK_ALLOCATE) release_graph_block(asked.to.address);
    if (has_event(given->type)) added->event = given->eventWait.event;
    if (given->type == CU_GRAPH_NODE_TYPE_GRAPH)
        give_children(added, 1, object_of(HANDLE_GRAPH, given->graph.graph));
    if (given->type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
        added->condition =
            object_of(HANDLE_CONDITION, (const void *)(uintptr_t)given->conditional.handle);
        added->condition->references++;
        added->conditional_type = given->conditional.type;
        give_children(added, given->conditional.size, NULL);
        given->conditional.phGraph_out = added->child_handles;
    }
    *handle = handle_of_node(added);
    return CUDA_SUCCESS;
}

static CUresult change(node *changed, CUgraphNodeParams *given) {
    work asked;
    REQUIRE(changed && given && given->type == changed->type, INVALID_VALUE);
    if (changed->child_count)
        return (CUresult)vl_model_unimplemented("changing a node that holds a graph");
    REQUIRE(changed->work.kind < WORK_ALLOCATE, NOT_SUPPORTED);
    TRY(describe(changed->owner, given, launch_of(changed), &asked));
    set_work(changed, &asked);
    release_payload(asked.payload);
    if (has_event(given->type)) changed->event = given->eventWait.event;
    return CUDA_SUCCESS;
}

static node *node_in(CUgraphExec executable, const node *original) {
    const graph *in = object_of(HANDLE_EXECUTABLE, executable);
    return in ? node_with_serial(in, original->serial) : NULL;
}

CUresult cuGraphNodeSetParams(CUgraphNode handle, CUgraphNodeParams *given) {
    load_kernels_library();
    ENTER_NODE(handle);
    return change(found, given);
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode handle,
                                  CUgraphNodeParams *given) {
    load_kernels_library();
    ENTER_NODE(handle);
    node *changed = node_in(executable, found);
    if (!changed || !given || changed->type != CU_GRAPH_NODE_TYPE_GRAPH ||
        given->type != changed->type)
        return change(changed, given);
    const graph *source = object_of(HANDLE_GRAPH, given->graph.graph);
    REQUIRE(source, INVALID_VALUE);
    REQUIRE(!update_graph(changed->children[0], source), GRAPH_EXEC_UPDATE_FAILURE);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode handle, unsigned is_enabled) {
    ENTER_NODE(handle);
    node *changed = node_in(executable, found);
    REQUIRE(changed && changed->type <= CU_GRAPH_NODE_TYPE_MEMSET, INVALID_VALUE);
    changed->is_disabled = !is_enabled;
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode handle, unsigned *is_enabled) {
    ENTER_NODE(handle);
    const node *asked = node_in(executable, found);
    REQUIRE(asked && is_enabled, INVALID_VALUE);
    *is_enabled = !asked->is_disabled;
    return CUDA_SUCCESS;
}

/* Each type's older structure is the start of its part of CUgraphNodeParams. */
static CUgraphNodeParams *wrapped(CUgraphNodeParams *into, CUgraphNodeType type, const void *given,
                                  size_t bytes) {
    if (!given) return NULL;
    into->type = type;
    memcpy(type == CU_GRAPH_NODE_TYPE_MEMCPY ? (void *)&into->memcpy.copyParams : into->reserved1,
           given, bytes);
    return into;
}

#define WRAPPED(type, given)                                                                       \
    wrapped(&(CUgraphNodeParams){0}, CU_GRAPH_NODE_TYPE_##type, given, sizeof(__typeof__(*(given))))
#define ADDING CUgraphNode *made, CUgraph to, const CUgraphNode *after, size_t count
#define ADD(type, given) cuGraphAddNode_v2(made, to, after, NULL, count, WRAPPED(type, given))
#define IN_CONTEXT , __attribute__((unused)) CUcontext owner
#define NODE_CALLS(Name, TYPE, parameter, given, more)                                             \
    CUresult cuGraphAdd##Name##Node(ADDING, parameter more) { return ADD(TYPE, given); }           \
    CUresult cuGraph##Name##NodeSetParams(CUgraphNode handle, parameter) {                         \
        return cuGraphNodeSetParams(handle, WRAPPED(TYPE, given));                                 \
    }                                                                                              \
    CUresult cuGraphExec##Name##NodeSetParams(CUgraphExec executable, CUgraphNode handle,          \
                                              parameter more) {                                    \
        return cuGraphExecNodeSetParams(executable, handle, WRAPPED(TYPE, given));                 \
    }

NODE_CALLS(Kernel, KERNEL, const CUDA_KERNEL_NODE_PARAMS *given, given, )
NODE_CALLS(Memcpy, MEMCPY, const CUDA_MEMCPY3D *given, given, IN_CONTEXT)
NODE_CALLS(Memset, MEMSET, const CUDA_MEMSET_NODE_PARAMS *given, given, IN_CONTEXT)
NODE_CALLS(Host, HOST, const CUDA_HOST_NODE_PARAMS *given, given, )

CUresult cuGraphAddEmptyNode(ADDING) { return ADD(EMPTY, &count); }
CUresult cuGraphAddChildGraphNode(ADDING, CUgraph child) { return ADD(GRAPH, &child); }
CUresult cuGraphAddEventRecordNode(ADDING, CUevent event) { return ADD(EVENT_RECORD, &event); }
CUresult cuGraphAddEventWaitNode(ADDING, CUevent event) { return ADD(WAIT_EVENT, &event); }
CUresult cuGraphAddMemFreeNode(ADDING, CUdeviceptr address) { return ADD(MEM_FREE, &address); }

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode handle,
                                            CUgraph child) {
    return cuGraphExecNodeSetParams(executable, handle, WRAPPED(GRAPH, &child));
}

CUresult cuGraphAddMemAllocNode(ADDING, CUDA_MEM_ALLOC_NODE_PARAMS *given) {
    CUgraphNodeParams *whole = WRAPPED(MEM_ALLOC, given);
    TRY(cuGraphAddNode_v2(made, to, after, NULL, count, whole));
    given->dptr = whole->alloc.dptr;
    return CUDA_SUCCESS;
}

#define ENTER_NODE_OF(handle, TYPE, result)                                                        \
    ENTER_NODE(handle);                                                                            \
    REQUIRE(found->type == CU_GRAPH_NODE_TYPE_##TYPE && (result), INVALID_VALUE);                  \
    __attribute__((unused)) const work *own = &found->work

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS *result) {
    ENTER_NODE_OF(handle, KERNEL, result);
    const launch *kept = launch_of(found);
    const size_t count = kept ? kept->kernel->symbol->parameter_count : 0;
    found->arguments = (void **)model_resize((void *)found->arguments, count, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        found->arguments[i] =
            (void *)(kept->given.arguments + kept->kernel->symbol->parameters[i].offset);
    *result = (CUDA_KERNEL_NODE_PARAMS){(CUfunction)own->kernel,
                                        own->grid[0],
                                        own->grid[1],
                                        own->grid[2],
                                        own->block[0],
                                        own->block[1],
                                        own->block[2],
                                        own->shared_bytes,
                                        .kernelParams = kept ? found->arguments : NULL};
    return CUDA_SUCCESS;
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode handle, CUDA_MEMSET_NODE_PARAMS *result) {
    ENTER_NODE_OF(handle, MEMSET, result);
    *result = (CUDA_MEMSET_NODE_PARAMS){own->to.address,
                                        own->to.pitch,
                                        own->value,
                                        own->element_bytes,
                                        own->width / own->element_bytes,
                                        own->height};
    return CUDA_SUCCESS;
}

CUresult cuGraphHostNodeGetParams(CUgraphNode handle, CUDA_HOST_NODE_PARAMS *result) {
    ENTER_NODE_OF(handle, HOST, result);
    *result = (CUDA_HOST_NODE_PARAMS){own->callback, own->argument};
    return CUDA_SUCCESS;
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode handle, CUDA_MEM_ALLOC_NODE_PARAMS *result) {
    ENTER_NODE_OF(handle, MEM_ALLOC, result);
    const block *made = block_at(own->to.address);
    *result = (CUDA_MEM_ALLOC_NODE_PARAMS){
        {CU_MEM_ALLOCATION_TYPE_PINNED,
         .location = {CU_MEM_LOCATION_TYPE_DEVICE, made->device->ordinal}},
        .bytesize = made->bytes,
        .dptr = made->address};
    return CUDA_SUCCESS;
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode handle, CUdeviceptr *result) {
    ENTER_NODE_OF(handle, MEM_FREE, result);
    *result = own->to.address;
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode handle, CUgraph *result) {
    ENTER_NODE_OF(handle, GRAPH, result);
    graph *child = found->children[0];
    if (!child->handle) child->handle = open_handle(HANDLE_GRAPH, child);
    *result = child->handle;
    return CUDA_SUCCESS;
}
