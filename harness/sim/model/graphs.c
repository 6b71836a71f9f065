/* Instantiating and launching captured graphs. */
#include "graphs.h"
#include "overheads.h"
#include "tracing.h"

#include <inttypes.h>
#include <stdio.h>

static bool is_memory_node(const work *node) {
    return node->kind == WORK_ALLOCATE || node->kind == WORK_FREE;
}

void add_node(graph *to, const work *node) {
    if (to->count == to->capacity)
        to->nodes = model_resize(to->nodes, to->capacity = 2 * to->count + 4, sizeof *node);
    to->nodes[to->count] = *node;
    retain_payload(node->payload);
    trace_node(&to->nodes[to->count++]);
    if (is_memory_node(node)) retain_graph_block(node->to.address);
}

void destroy_graph(graph *destroyed) {
    context *charged = object_of(HANDLE_CONTEXT, destroyed->charged);
    if (charged && charged->active) charge_graph_nodes(charged, -(int64_t)destroyed->count);
    for (size_t i = 0; i < destroyed->count; i++) {
        release_payload(destroyed->nodes[i].payload);
        if (is_memory_node(&destroyed->nodes[i]))
            release_graph_block(destroyed->nodes[i].to.address);
    }
    release_user_objects(destroyed);
    free(destroyed->nodes);
    free(destroyed);
}

static CUresult destroy(handle_type type, void *handle) {
    ENTER();
    graph *found = object_of(type, handle);
    REQUIRE(found, INVALID_VALUE);
    close_handle(handle, false);
    destroy_graph(found);
    run_due_destructors(true);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) { return destroy(HANDLE_GRAPH, handle); }
CUresult cuGraphExecDestroy(CUgraphExec handle) { return destroy(HANDLE_EXECUTABLE, handle); }

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    ENTER();
    const graph *found = object_of(HANDLE_GRAPH, handle);
    REQUIRE(found && count, INVALID_VALUE);
    if (nodes) return (CUresult)vl_model_unimplemented("the nodes of a graph");
    *count = found->count;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph handle,
                                     unsigned long long flags) {
    ENTER_CONTEXT();
    const graph *found = object_of(HANDLE_GRAPH, handle);
    REQUIRE(executable && found, INVALID_VALUE);
    TRY(charge_graph_nodes(context, (int64_t)found->count));
    graph *copy = NEW(graph);
    copy->charged = context->handle;
    for (size_t i = 0; i < found->count; i++) add_node(copy, &found->nodes[i]);
    copy_user_objects(copy, found);
    copy->frees_on_launch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    *executable = open_handle(HANDLE_EXECUTABLE, copy);
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream handle) {
    ENTER_STREAM(handle);
    const graph *found = object_of(HANDLE_EXECUTABLE, executable);
    REQUIRE(found, INVALID_VALUE);
    return reserve_graph_memory(found);
}

/* On hardware this faults, or lands in memory that now has another owner. */
static void report_dangling(const work *node) {
    char message[160];
    snprintf(message, sizeof message,
             "a graph's %s (to %#" PRIx64 ") uses memory that was freed after its capture",
             node->kind == WORK_COPY ? "copy" : "memset", node->to.address);
    note_race(message);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
    ENTER_STREAM(handle);
    const graph *found = object_of(HANDLE_EXECUTABLE, executable);
    REQUIRE(found, INVALID_VALUE);
    if (stream->capture) return forbid_if_capturing(stream);
    TRY(check_implicit_capture(stream));
    REQUIRE(found->frees_on_launch || !has_unfreed_allocation(found), INVALID_VALUE);
    TRY(reserve_graph_memory(found));
    for (size_t i = 0; i < found->count; i++) {
        const work *node = &found->nodes[i];
        if (is_memory_node(node))
            run_memory_node(stream, node);
        else if (submit(stream, node, false) != CUDA_SUCCESS)
            report_dangling(node);
    }
    note_launch(found, &stream->after);
    return CUDA_SUCCESS;
}
