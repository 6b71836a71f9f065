/* Executable graphs: making, updating and launching them. */
#include "graphs.h"
#include "launches.h"
#include "overheads.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_ITERATIONS = 1 << 22 }; /* of one loop in one launch */

#define ENTER_EXECUTABLE(handle)                                                                   \
    ENTER();                                                                                       \
    graph *found = object_of(HANDLE_EXECUTABLE, handle);                                           \
    REQUIRE(found, INVALID_VALUE)

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph handle,
                                     unsigned long long flags) {
    ENTER_CONTEXT();
    graph *found = object_of(HANDLE_GRAPH, handle);
    REQUIRE(executable && found, INVALID_VALUE);
    REQUIRE(!object_of(HANDLE_EXECUTABLE, found->instance) || !has_memory_nodes(found),
            NOT_SUPPORTED);
    graph *copy = copy_graph(found, true);
    REQUIRE(copy, INVALID_VALUE);
    const CUresult result = charge_graph_nodes(context, (int64_t)copy->count);
    if (result) destroy_graph(copy);
    TRY(result);
    copy->charged = context->handle;
    copy->charged_count = copy->count;
    copy->flags = flags;
    copy->handle = open_handle(HANDLE_EXECUTABLE, copy);
    *executable = found->instance = (CUgraphExec)copy->handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph handle,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *settings) {
    REQUIRE(settings, INVALID_VALUE);
    const CUresult result = cuGraphInstantiateWithFlags(executable, handle, settings->flags);
    settings->hErrNode_out = NULL;
    settings->result_out = result ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
    return result; /* the first launch does what an upload would have */
}

CUresult cuGraphExecDestroy(CUgraphExec handle) {
    ENTER_EXECUTABLE(handle);
    destroy_graph(found);
    run_due_destructors(true);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t *flags) {
    ENTER_EXECUTABLE(handle);
    REQUIRE(flags, INVALID_VALUE);
    *flags = found->flags & ~(uint64_t)CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
    return CUDA_SUCCESS;
}

// NOLINTBEGIN(misc-no-recursion): graphs nest only as deeply as the program has nested them.
static CUgraphExecUpdateResult compare_shapes(const graph *old, const graph *given) {
    if (old->count != given->count) return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    for (size_t i = 0; i < old->count; i++) {
        const node *a = old->nodes[i], *b = given->nodes[i];
        if (a->type != b->type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
        bool is_same = a->after_count == b->after_count && a->child_count == b->child_count;
        for (size_t edge = 0; is_same && edge < a->after_count; edge++)
            is_same = a->after[edge]->index == b->after[edge]->index;
        for (unsigned child = 0; is_same && child < a->child_count; child++)
            is_same = !compare_shapes(a->children[child], b->children[child]);
        if (!is_same) return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    }
    return CU_GRAPH_EXEC_UPDATE_SUCCESS;
}

static void take_parameters(graph *old, graph *given) {
    for (size_t i = 0; i < old->count; i++) {
        node *a = old->nodes[i], *b = given->nodes[i];
        condition *replaced = a->condition;
        set_work(a, &b->work);
        a->event = b->event;
        a->condition = b->condition;
        b->condition = replaced;
        for (unsigned child = 0; child < a->child_count; child++)
            take_parameters(a->children[child], b->children[child]);
    }
}
// NOLINTEND(misc-no-recursion)

CUgraphExecUpdateResult update_graph(graph *old, const graph *source) {
    graph *given = copy_graph(source, true);
    if (!given) return CU_GRAPH_EXEC_UPDATE_ERROR;
    const CUgraphExecUpdateResult result = compare_shapes(old, given);
    if (!result) {
        take_parameters(old, given);
        copy_user_objects(old, given);
    }
    destroy_graph(given);
    return result;
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph handle,
                              CUgraphExecUpdateResultInfo *outcome) {
    ENTER_EXECUTABLE(executable);
    const graph *source = object_of(HANDLE_GRAPH, handle);
    REQUIRE(source && outcome, INVALID_VALUE);
    *outcome = (CUgraphExecUpdateResultInfo){.result = update_graph(found, source)};
    return outcome->result ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE : CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream handle) {
    ENTER_STREAM(handle);
    const graph *found = object_of(HANDLE_EXECUTABLE, executable);
    REQUIRE(found, INVALID_VALUE);
    return reserve_graph_memory(found);
}

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle *made, CUgraph handle,
                                        CUcontext owner, unsigned initial, unsigned flags) {
    ENTER_GRAPH(handle);
    REQUIRE(made && owner && flags <= CU_GRAPH_COND_ASSIGN_DEFAULT, INVALID_VALUE);
    condition *added = NEW(condition);
    *added = (condition){
        found->conditions, open_handle(HANDLE_CONDITION, added), 1, initial, initial, flags};
    found->conditions = added;
    *made = (uintptr_t)added->handle;
    return CUDA_SUCCESS;
}

bool set_condition(uint64_t handle, unsigned value) {
    condition *found = object_of(HANDLE_CONDITION, (const void *)(uintptr_t)handle);
    if (found) found->value = value;
    return found;
}

/* On hardware this faults, or lands in memory that now has another owner. */
static void report_dangling(const work *node) {
    char message[160];
    snprintf(message, sizeof message,
             "a graph's %s (to %#" PRIx64 ") uses memory that was freed after its capture",
             node->kind == WORK_COPY ? "copy" : "memset", node->to.address);
    note_race(message);
}

/* One launch. */
typedef struct graph_run {
    stream *stream;
    uint64_t skipped_before; /* how many launches had been skipped at its start */
} graph_run;

/* The host decides, so the kernels before the node must have run. UINT_MAX chooses no body. */
static unsigned decide(const graph_run *run, const node *conditional) {
    if (!make_ready(run->stream) || skipped_launches != run->skipped_before) {
        host->read(VL_READ_UNCOMPUTED,
                   "a graph's condition, after a kernel that may set it was skipped or held");
        return UINT_MAX;
    }
    const unsigned value = conditional->condition->value;
    return conditional->conditional_type == CU_GRAPH_COND_TYPE_SWITCH ? value : !value;
}

static void run_work(stream *on, const node *next) {
    if (next->is_disabled || next->work.kind == WORK_NOTHING) return;
    if (next->work.kind >= WORK_ALLOCATE)
        run_memory_node(on, &next->work);
    else if (submit(on, &next->work, false) != CUDA_SUCCESS)
        report_dangling(&next->work);
}

static bool is_chain(const graph *executable) {
    for (size_t i = 1; i < executable->count; i++) {
        const node *each = executable->nodes[i];
        bool follows_last = false;
        for (size_t edge = 0; edge < each->after_count; edge++)
            follows_last |= each->after[edge]->index + 1 == i;
        if (!follows_last) return false;
    }
    return true;
}

// NOLINTBEGIN(misc-no-recursion): as above.
/* A framework's operators need the launch's own stream. */
static bool holds_operators(const graph *executable) {
    for (size_t i = 0; i < executable->count; i++) {
        const node *each = executable->nodes[i];
        if (each->work.in_operator) return true;
        for (unsigned child = 0; child < each->child_count; child++) {
            if (holds_operators(each->children[child])) return true;
        }
    }
    return false;
}

static void run_node(const graph_run *run, const node *next);

typedef struct issued_node {
    unsigned branch;
    bool has_heir; /* on its branch */
    clock_set end;
} issued_node;

/* A branch is a stream of its own, so that races between branches are found. Branches past the last
 * share streams, which can hide a race but not invent one. */
static void run_branches(const graph_run *run, const graph *executable) {
    stream *trunk = run->stream;
    issued_node *issued = model_allocate(executable->count * sizeof *issued);
    unsigned branches = 0;
    mark_stream(trunk);
    for (size_t i = 0; i < executable->count; i++) {
        const node *next = executable->nodes[i];
        issued_node *parent = NULL;
        for (size_t edge = 0; !parent && edge < next->after_count; edge++) {
            if (!issued[next->after[edge]->index].has_heir)
                parent = &issued[next->after[edge]->index];
        }
        if (parent) parent->has_heir = true;
        issued[i].branch = parent ? parent->branch : branches++ % MOST_BRANCHES;
        stream *on = branch_of(trunk, issued[i].branch);
        if (!next->after_count) clock_join(&on->after, &trunk->after);
        for (size_t edge = 0; edge < next->after_count; edge++)
            clock_join(&on->after, &issued[next->after[edge]->index].end);
        run_node(&(graph_run){on, run->skipped_before}, next);
        clock_join(&issued[i].end, &on->after);
    }
    for (unsigned i = 0; i < vl_min(branches, MOST_BRANCHES); i++)
        clock_join(&trunk->after, &branch_of(trunk, i)->after);
    for (size_t i = 0; i < executable->count; i++) clock_clear(&issued[i].end);
    free(issued);
    mark_stream(trunk);
}

static void reset_conditions(const graph *in) {
    for (size_t i = 0; i < in->count; i++) {
        condition *used = in->nodes[i]->condition;
        if (used && used->is_reset) used->value = used->initial;
        for (unsigned child = 0; child < in->nodes[i]->child_count; child++)
            reset_conditions(in->nodes[i]->children[child]);
    }
}

static void run_nodes(const graph_run *run, const graph *executable);

static void run_conditional(const graph_run *run, const node *conditional) {
    for (unsigned body = 0, count = 0;
         (body = decide(run, conditional)) < conditional->child_count;) {
        run_nodes(run, conditional->children[body]);
        if (conditional->conditional_type != CU_GRAPH_COND_TYPE_WHILE) return;
        if (++count < MOST_ITERATIONS) continue;
        host->read(VL_READ_UNCOMPUTED, "a graph's loop, which did not end");
        return;
    }
}

static void run_node(const graph_run *run, const node *next) {
    if (next->condition)
        run_conditional(run, next);
    else if (next->child_count)
        run_nodes(run, next->children[0]);
    else if (next->event)
        run_event_node(run->stream, next->event, next->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD);
    else
        run_work(run->stream, next);
}

static void run_nodes(const graph_run *run, const graph *executable) {
    if (!is_chain(executable) && !holds_operators(executable))
        run_branches(run, executable);
    else
        for (size_t i = 0; i < executable->count; i++) run_node(run, executable->nodes[i]);
}
// NOLINTEND(misc-no-recursion)

CUresult cuGraphLaunch(CUgraphExec executable, CUstream handle) {
    ENTER_STREAM(handle);
    const graph *found = object_of(HANDLE_EXECUTABLE, executable);
    REQUIRE(found, INVALID_VALUE);
    if (stream->capture) return forbid_if_capturing(stream);
    TRY(check_implicit_capture(stream));
    REQUIRE(can_run_memory_nodes(found), INVALID_VALUE);
    TRY(reserve_graph_memory(found));
    reset_conditions(found);
    run_nodes(&(graph_run){stream, skipped_launches}, found);
    note_launch(found, &stream->after);
    return CUDA_SUCCESS;
}
