/* Graphs, their nodes and the dependencies between those. */
#include "graphs.h"

#include "overheads.h"
#include "tracing.h"

// NOLINTBEGIN(misc-no-recursion): graphs nest only as deeply as the program has nested them.

static bool is_memory_work(const work *of) {
    return of->kind == WORK_ALLOCATE || of->kind == WORK_FREE;
}

graph *new_graph(bool has_handle) {
    static uint64_t ids;
    graph *made = NEW(graph);
    made->memory_id = ++ids;
    if (has_handle) made->handle = open_handle(HANDLE_GRAPH, made);
    return made;
}

void set_work(node *of, const work *asked) {
    const work old = of->work;
    of->work = *asked;
    if (old.node) of->work.node = old.node;
    retain_payload(asked->payload);
    if (is_memory_work(asked)) retain_graph_block(asked->to.address);
    release_payload(old.payload);
    if (is_memory_work(&old)) release_graph_block(old.to.address);
}

void add_dependency(node *of, node *earlier) {
    of->after = (node **)model_resize((void *)of->after, of->after_count + 1, sizeof(node *));
    of->after[of->after_count++] = earlier;
}

node *add_node(graph *to, const work *asked, node *const *after, size_t after_count) {
    static const CUgraphNodeType types[] = {
        [WORK_NOTHING] = CU_GRAPH_NODE_TYPE_EMPTY, [WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
        [WORK_FILL] = CU_GRAPH_NODE_TYPE_MEMSET,   [WORK_KERNEL] = CU_GRAPH_NODE_TYPE_KERNEL,
        [WORK_CALLBACK] = CU_GRAPH_NODE_TYPE_HOST, [WORK_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
        [WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE};
    static uint64_t serials;
    node *added = NEW(node);
    *added =
        (node){.type = types[asked->kind], .owner = to, .serial = ++serials, .index = to->count};
    if (to->count == to->capacity)
        to->nodes = (node **)model_resize((void *)to->nodes, to->capacity = 2 * to->count + 4,
                                          sizeof(node *));
    to->nodes[to->count++] = added;
    set_work(added, asked);
    trace_node(&added->work);
    for (size_t i = 0; i < after_count; i++) add_dependency(added, after[i]);
    return added;
}

void release_condition(condition *dropped) {
    if (!dropped || --dropped->references) return;
    close_handle(dropped->handle, false);
    free(dropped);
}

static void free_node(node *freed) {
    set_work(freed, &(work){0});
    for (unsigned i = 0; i < freed->child_count; i++) destroy_graph(freed->children[i]);
    if (freed->handle) close_handle(freed->handle, false);
    release_condition(freed->condition);
    free((void *)freed->children);
    free((void *)freed->child_handles);
    free((void *)freed->after);
    free((void *)freed->arguments);
    free(freed);
}

void remove_node(node *removed) {
    graph *from = removed->owner;
    size_t kept = 0;
    for (size_t i = 0; i < from->count; i++) {
        node *each = from->nodes[i];
        for (size_t edge = each->after_count; edge-- > 0;) {
            if (each->after[edge] == removed) each->after[edge] = each->after[--each->after_count];
        }
        if (each != removed) from->nodes[each->index = kept++] = each;
    }
    from->count = kept;
    free_node(removed);
}

void destroy_graph(graph *destroyed) {
    context *charged = object_of(HANDLE_CONTEXT, destroyed->charged);
    if (charged && charged->active) charge_graph_nodes(charged, -(int64_t)destroyed->charged_count);
    if (destroyed->handle) close_handle(destroyed->handle, false);
    for (size_t i = 0; i < destroyed->count; i++) free_node(destroyed->nodes[i]);
    for (condition *next = NULL; destroyed->conditions; destroyed->conditions = next) {
        next = destroyed->conditions->next;
        release_condition(destroyed->conditions);
    }
    release_user_objects(destroyed);
    free((void *)destroyed->nodes);
    free(destroyed);
}

/* Returns NULL if a child has a circle. */
static node *copy_node(graph *to, const node *original, bool in_order) {
    node *copy = add_node(to, &original->work, NULL, 0);
    copy->type = original->type;
    copy->serial = original->serial;
    copy->event = original->event;
    copy->priority = original->priority;
    copy->conditional_type = original->conditional_type;
    if ((copy->condition = original->condition)) copy->condition->references++;
    if (original->child_count)
        copy->children = (graph **)model_resize(NULL, original->child_count, sizeof(graph *));
    for (; copy->child_count < original->child_count; copy->child_count++) {
        graph *child = copy->children[copy->child_count] =
            copy_graph(original->children[copy->child_count], in_order);
        if (!child) return NULL;
        child->is_child = true;
    }
    return copy;
}

/* Keeps the order of creation wherever the dependencies allow it. */
static bool copy_in_order(graph *to, const graph *from, node **copies) {
    size_t *path = model_resize(NULL, from->count, 2 * sizeof *path), depth = 0;
    size_t *edges_seen = memset(path + from->count, 0, from->count * sizeof *path);
    bool is_sound = true;
    for (size_t first = 0; is_sound && (depth || first < from->count);) {
        if (!depth && copies[first++]) continue;
        if (!depth) path[depth++] = first - 1;
        const node *top = from->nodes[path[depth - 1]];
        if (edges_seen[top->index] == top->after_count) {
            is_sound = (copies[path[--depth]] = copy_node(to, top, true)) != NULL;
            continue;
        }
        const size_t earlier = top->after[edges_seen[top->index]++]->index;
        is_sound = copies[earlier] || !edges_seen[earlier];
        if (is_sound && !copies[earlier]) path[depth++] = earlier;
    }
    free(path);
    return is_sound;
}

graph *copy_graph(const graph *original, bool in_order) {
    graph *copy = new_graph(false);
    node **copies = (node **)model_allocate(original->count * sizeof(node *));
    const bool is_sound = !in_order || copy_in_order(copy, original, copies);
    for (size_t i = 0; !in_order && i < original->count; i++)
        copies[i] = copy_node(copy, original->nodes[i], false);
    for (size_t i = 0; is_sound && i < original->count; i++) {
        for (size_t edge = 0; edge < original->nodes[i]->after_count; edge++)
            add_dependency(copies[i], copies[original->nodes[i]->after[edge]->index]);
    }
    free((void *)copies);
    copy_user_objects(copy, original);
    if (is_sound) return copy;
    destroy_graph(copy);
    return NULL;
}
// NOLINTEND(misc-no-recursion)

CUgraphNode handle_of_node(node *of) {
    if (!of->handle) of->handle = open_handle(HANDLE_NODE, of);
    return of->handle;
}

node *node_with_serial(const graph *in, uint64_t serial) {
    for (size_t i = 0; i < in->count; i++) {
        if (in->nodes[i]->serial == serial) return in->nodes[i];
    }
    return NULL;
}

CUresult find_nodes(const graph *in, const CUgraphNode *handles, size_t count, node ***found) {
    REQUIRE(handles || !count, INVALID_VALUE);
    for (size_t i = 0; i < count; i++) {
        const node *each = object_of(HANDLE_NODE, handles[i]);
        REQUIRE(each && each->owner == in, INVALID_VALUE);
    }
    *found = (node **)model_resize(NULL, count, sizeof(node *));
    for (size_t i = 0; i < count; i++) (*found)[i] = object_of(HANDLE_NODE, handles[i]);
    return CUDA_SUCCESS;
}

bool has_memory_nodes(const graph *in) {
    for (size_t i = 0; i < in->count; i++) {
        if (is_memory_work(&in->nodes[i]->work)) return true;
    }
    return false;
}

CUresult cuGraphCreate(CUgraph *handle, unsigned flags) {
    ENTER();
    REQUIRE(handle && !flags, INVALID_VALUE);
    *handle = new_graph(true)->handle;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph handle) {
    ENTER_GRAPH(handle);
    REQUIRE(!found->is_child && !is_being_captured(found), INVALID_VALUE);
    destroy_graph(found);
    run_due_destructors(true);
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph handle) {
    ENTER_GRAPH(handle);
    REQUIRE(clone, INVALID_VALUE);
    REQUIRE(!has_memory_nodes(found) && !found->conditions, NOT_SUPPORTED);
    graph *copy = copy_graph(found, false);
    *clone = copy->handle = open_handle(HANDLE_GRAPH, copy);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeFindInClone(CUgraphNode *copy, CUgraphNode original, CUgraph clone) {
    ENTER_GRAPH(clone);
    const node *wanted = object_of(HANDLE_NODE, original);
    node *same = wanted ? node_with_serial(found, wanted->serial) : NULL;
    REQUIRE(copy && same && same != wanted, INVALID_VALUE);
    *copy = handle_of_node(same);
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroyNode(CUgraphNode handle) {
    ENTER_NODE(handle);
    REQUIRE(!has_memory_nodes(found->owner), NOT_SUPPORTED);
    REQUIRE(!is_being_captured(found->owner), INVALID_VALUE);
    remove_node(found);
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode handle, CUgraphNodeType *type) {
    ENTER_NODE(handle);
    REQUIRE(type, INVALID_VALUE);
    *type = found->type;
    return CUDA_SUCCESS;
}

/* With no array, these only count. With one, *count is its length, and its spare entries get NULL.
 */
typedef struct listing {
    CUgraphNode *first, *second;
    size_t room, count;
} listing;

static void list(listing *into, node *first, node *second) {
    if (into->first && into->count >= into->room) return;
    if (into->first) into->first[into->count] = handle_of_node(first);
    if (into->second) into->second[into->count] = handle_of_node(second);
    into->count++;
}

static CUresult end_listing(const listing *made, CUgraphEdgeData *edges, size_t *count) {
    for (size_t i = made->count; made->first && i < made->room; i++) {
        made->first[i] = NULL;
        if (made->second) made->second[i] = NULL;
    }
    if (edges && made->first) memset(edges, 0, made->room * sizeof *edges);
    *count = made->count;
    return CUDA_SUCCESS;
}

static CUresult list_nodes(CUgraph handle, CUgraphNode *nodes, size_t *count, bool only_roots) {
    ENTER_GRAPH(handle);
    REQUIRE(count, INVALID_VALUE);
    listing made = {nodes, .room = *count};
    for (size_t i = 0; i < found->count; i++) {
        if (!only_roots || !found->nodes[i]->after_count) list(&made, found->nodes[i], NULL);
    }
    return end_listing(&made, NULL, count);
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    return list_nodes(handle, nodes, count, false);
}
CUresult cuGraphGetRootNodes(CUgraph handle, CUgraphNode *nodes, size_t *count) {
    return list_nodes(handle, nodes, count, true);
}

CUresult cuGraphGetEdges_v2(CUgraph handle, CUgraphNode *from, CUgraphNode *to,
                            CUgraphEdgeData *edges, size_t *count) {
    ENTER_GRAPH(handle);
    REQUIRE(count && !from == !to, INVALID_VALUE);
    listing made = {from, to, .room = *count};
    for (node **each = found->nodes; each && each < found->nodes + found->count; each++) {
        for (size_t i = 0; i < (*each)->after_count; i++) list(&made, (*each)->after[i], *each);
    }
    return end_listing(&made, edges, count);
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode handle, CUgraphNode *nodes,
                                       CUgraphEdgeData *edges, size_t *count) {
    ENTER_NODE(handle);
    REQUIRE(count, INVALID_VALUE);
    listing made = {nodes, .room = *count};
    for (size_t i = 0; i < found->after_count; i++) list(&made, found->after[i], NULL);
    return end_listing(&made, edges, count);
}

static node **edge_between(const node *earlier, const node *later) {
    for (size_t i = 0; i < later->after_count; i++) {
        if (later->after[i] == earlier) return &later->after[i];
    }
    return NULL;
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode handle, CUgraphNode *nodes,
                                         CUgraphEdgeData *edges, size_t *count) {
    ENTER_NODE(handle);
    REQUIRE(count, INVALID_VALUE);
    listing made = {nodes, .room = *count};
    for (size_t i = 0; i < found->owner->count; i++) {
        if (edge_between(found, found->owner->nodes[i])) list(&made, found->owner->nodes[i], NULL);
    }
    return end_listing(&made, edges, count);
}

static CUresult change_edges(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                             size_t count, bool adds) {
    ENTER_GRAPH(handle);
    REQUIRE((from && to) || !count, INVALID_VALUE);
    REQUIRE(adds || !has_memory_nodes(found), NOT_SUPPORTED);
    for (size_t i = 0; i < count; i++) {
        node *earlier = object_of(HANDLE_NODE, from[i]), *later = object_of(HANDLE_NODE, to[i]);
        REQUIRE(earlier && later && earlier != later && earlier->owner == found &&
                    later->owner == found,
                INVALID_VALUE);
        node **edge = edge_between(earlier, later);
        REQUIRE(adds == !edge, INVALID_VALUE);
        if (edge)
            *edge = later->after[--later->after_count];
        else
            add_dependency(later, earlier);
    }
    return CUDA_SUCCESS;
}

/* An edge's data only lets work start sooner. */
CUresult cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edges, size_t count) {
    (void)edges;
    return change_edges(handle, from, to, count, true);
}

CUresult cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode *from,
                                      const CUgraphNode *to, const CUgraphEdgeData *edges,
                                      size_t count) {
    (void)edges;
    return change_edges(handle, from, to, count, false);
}
