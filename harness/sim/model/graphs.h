/* A graph is its work in the order of capture, which is one that keeps every dependency. */
#ifndef VL_GRAPHS_H
#define VL_GRAPHS_H

#include "streams.h"

typedef struct graph_reference {
    struct user_object *object;
    uint64_t count;
} graph_reference;

typedef struct graph {
    work *nodes;
    size_t count, capacity;
    graph_reference *objects;
    size_t object_count;
    bool frees_on_launch; /* of an executable */
    CUcontext charged;    /* for an executable's nodes */
} graph;

/* graphs.c */
void add_node(graph *to, const work *node);
void destroy_graph(graph *destroyed);

/* user_objects.c */
void copy_user_objects(graph *to, const graph *from);
void note_launch(const graph *executable, const clock_set *end);
void release_user_objects(graph *of);

/* graph_memory.c. The nodes of a graph keep its addresses from being given to anything else. */
void retain_graph_block(uint64_t address);
void release_graph_block(uint64_t address);
/* Makes sure that the device has the memory for one launch. */
CUresult reserve_graph_memory(const graph *executable);
/* Whether an earlier launch left an allocation that this one would make again. */
bool has_unfreed_allocation(const graph *executable);
void run_memory_node(stream *on, const work *node);

#endif
