/* What can be set on a node beside its parameters. */
#include "graphs.h"
#include "launches.h"

const launch *launch_of(const node *kernel_node) {
    const payload *kept = kernel_node->work.payload;
    return kept && kept->run == run_launch ? (const launch *)kept : NULL;
}

/* Graphs' copies share the launch, so it is made again. */
static CUresult reshape(node *changed, const launch *old, CUkernelNodeAttrID which,
                        const CUkernelNodeAttrValue *value) {
    context *owner = NULL;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)old->given.arguments,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &old->kernel->symbol->bytes, CU_LAUNCH_PARAM_END};
    launch_request asked = {(CUfunction)changed->work.kernel,
                            .shared_bytes = old->given.shared_bytes, .extra = extra,
                            .cooperative = old->given.cooperative};
    const bool is_cluster = which == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    work made;
    memcpy(asked.grid, old->given.grid, sizeof asked.grid);
    memcpy(asked.block, old->given.block, sizeof asked.block);
    memcpy(asked.cluster, is_cluster ? (const void *)&value->clusterDim : old->given.cluster,
           sizeof asked.cluster);
    if (!is_cluster) asked.cooperative = value->cooperative;
    TRY(current_context(&owner));
    TRY(make_launch(owner, &asked, &made));
    set_work(changed, &made);
    release_payload(made.payload);
    return CUDA_SUCCESS;
}

static bool changes_shape(CUkernelNodeAttrID which) {
    return which == CU_LAUNCH_ATTRIBUTE_COOPERATIVE ||
           which == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode handle, CUkernelNodeAttrID which,
                                       const CUkernelNodeAttrValue *value) {
    ENTER_NODE(handle);
    REQUIRE(value && found->type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    if (changes_shape(which))
        return launch_of(found) ? reshape(found, launch_of(found), which, value) : CUDA_SUCCESS;
    if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        found->priority = value->priority;
    else if (which != CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW) /* a hint to the cache */
        return (CUresult)vl_model_unimplemented("setting this attribute of a kernel's node");
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, CUkernelNodeAttrID which,
                                       CUkernelNodeAttrValue *value) {
    ENTER_NODE(handle);
    REQUIRE(value && found->type == CU_GRAPH_NODE_TYPE_KERNEL, INVALID_VALUE);
    const launch *kept = launch_of(found);
    if (which == CU_LAUNCH_ATTRIBUTE_PRIORITY)
        value->priority = found->priority;
    else if (!kept || !changes_shape(which))
        return (CUresult)vl_model_unimplemented("reading this attribute of a kernel's node");
    else if (which == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = kept->given.cooperative;
    else
        memcpy(&value->clusterDim, kept->given.cluster, sizeof value->clusterDim);
    return CUDA_SUCCESS;
}

#define EVENT_CALLS(Name, TYPE)                                                                    \
    CUresult cuGraphEvent##Name##NodeGetEvent(CUgraphNode handle, CUevent *event) {                \
        ENTER_NODE(handle);                                                                        \
        REQUIRE(event && found->type == CU_GRAPH_NODE_TYPE_##TYPE, INVALID_VALUE);                 \
        *event = found->event;                                                                     \
        return CUDA_SUCCESS;                                                                       \
    }                                                                                              \
    CUresult cuGraphEvent##Name##NodeSetEvent(CUgraphNode handle, CUevent event) {                 \
        return cuGraphNodeSetParams(                                                               \
            handle, &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_##TYPE, .eventWait = {event}});        \
    }                                                                                              \
    CUresult cuGraphExecEvent##Name##NodeSetEvent(CUgraphExec executable, CUgraphNode handle,      \
                                                  CUevent event) {                                 \
        return cuGraphExecNodeSetParams(                                                           \
            executable, handle,                                                                    \
            &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_##TYPE, .eventWait = {event}});                \
    }

EVENT_CALLS(Record, EVENT_RECORD)
EVENT_CALLS(Wait, WAIT_EVENT)
