/* A graph's nodes are issued one after another, in an order that keeps every dependency. */
#ifndef VL_GRAPHS_H
#define VL_GRAPHS_H

#include "streams.h"

typedef struct graph_reference {
    struct user_object *object;
    uint64_t count;
} graph_reference;

typedef struct condition {
    struct condition *next;
    void *handle;
    unsigned references, value, initial;
    bool is_reset; /* by each launch of its graph */
} condition;

typedef struct node {
    work work;
    CUgraphNodeType type;
    struct graph *owner;
    void *handle;    /* NULL until the program needs one */
    uint64_t serial; /* its copies in clones and executables keep it */
    size_t index;    /* in its graph */
    struct node **after;
    size_t after_count;
    bool is_disabled;
    int priority;
    CUevent event;
    struct graph **children; /* a child graph, or the bodies of a conditional */
    CUgraph *child_handles;
    unsigned child_count;
    condition *condition;
    CUgraphConditionalNodeType conditional_type;
    void **arguments; /* what the program was last told of a kernel's */
} node;

typedef struct graph {
    node **nodes; /* an executable's are in the order in which they run */
    size_t count, capacity;
    graph_reference *objects;
    size_t object_count;
    CUgraph handle;
    CUgraphExec instance; /* the last that was made of it */
    bool is_child;
    condition *conditions;
    uint64_t memory_id; /* the allocations of one graph share chunks */
    uint64_t flags;     /* of an executable */
    CUcontext charged;  /* for an executable's nodes */
    size_t charged_count;
} graph;

/* graphs.c */
graph *new_graph(bool has_handle);
void destroy_graph(graph *destroyed);
/* With `in_order`, it is NULL if the dependencies form a circle. */
graph *copy_graph(const graph *original, bool in_order);
/* The node takes a reference to the work's payload. */
node *add_node(graph *to, const work *asked, node *const *after, size_t after_count);
void set_work(node *of, const work *asked);
void add_dependency(node *of, node *earlier);
void remove_node(node *removed);
CUgraphNode handle_of_node(node *of);
node *node_with_serial(const graph *in, uint64_t serial);
/* From malloc. */
CUresult find_nodes(const graph *in, const CUgraphNode *handles, size_t count, node ***found);
bool has_memory_nodes(const graph *in);
void release_condition(condition *dropped);

#define ENTER_GRAPH(handle)                                                                        \
    ENTER();                                                                                       \
    graph *found = object_of(HANDLE_GRAPH, handle);                                                \
    REQUIRE(found, INVALID_VALUE)
#define ENTER_NODE(handle)                                                                         \
    ENTER();                                                                                       \
    node *found = object_of(HANDLE_NODE, handle);                                                  \
    REQUIRE(found, INVALID_VALUE)

/* graph_launches.c. Gives an executable's graph the parameters of another of the same shape. */
CUgraphExecUpdateResult update_graph(graph *old, const graph *source);

/* node_attributes.c. NULL unless the kernel's code is known. */
const struct launch *launch_of(const node *kernel_node);

/* copies.c */
CUresult describe_copy(const CUDA_MEMCPY3D *copy, work *made);

/* user_objects.c */
void copy_user_objects(graph *to, const graph *from);
void note_launch(const graph *executable, const clock_set *end);
void release_user_objects(graph *of);

/* capture.c */
graph *captured_graph(const stream *capturing);
bool is_being_captured(const graph *checked);

/* graph_memory.c. The nodes of a graph keep its addresses from being given to anything else. */
/* The caller has a reference to the block. */
CUresult place_graph_block(graph *in, device *from, uint64_t bytes, uint64_t *address);
void retain_graph_block(uint64_t address);
void release_graph_block(uint64_t address);
/* Makes sure that the device has the memory for one launch. */
CUresult reserve_graph_memory(const graph *executable);
/* False if it would allocate what is still allocated, or free what is not. */
bool can_run_memory_nodes(const graph *executable);
CUresult claim_free(const graph *in, uint64_t address);
void run_memory_node(stream *on, const work *node);

#endif
