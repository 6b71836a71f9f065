/* Hands out parts of address ranges as the real driver does: the smallest hole that fits, the
 * oldest on a tie, from its low end. It never touches the addresses. */
#ifndef VL_HEAP_H
#define VL_HEAP_H

#include <stdbool.h>
#include <stdint.h>

typedef struct span {
    uint64_t start, bytes;
    uint64_t free_since;        /* 0 while it is in use */
    struct span *below, *above; /* neighbours within one range */
    void *range;                /* what was passed to heap_add() */
} span;

typedef struct heap {
    void *holes; /* a search tree, by size and age */
    uint64_t clock;
} heap;

void heap_add(heap *into, uint64_t start, uint64_t bytes, void *range);
/* NULL if no hole fits. */
span *heap_take(heap *from, uint64_t bytes);
/* The same, from the hole's high end. */
span *heap_take_high(heap *from, uint64_t bytes);
/* If that leaves its whole range free, and `range` was not NULL, the range leaves the heap and this
 * returns true. */
bool heap_give(heap *to, span *used);
/* For a heap with nothing in use. */
void heap_clear(heap *unused);

#endif
