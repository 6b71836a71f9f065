/* An operand resolved to the storage behind it, which it keeps alive while work is queued. */
#ifndef VL_VIEW_H
#define VL_VIEW_H

#include "memory.h"
#include "streams.h"

typedef struct piece {
    storage *storage;
    uint64_t offset, bytes;
} piece;

typedef struct view {
    operand operand;
    piece *pieces; /* more than one where it runs across mappings */
    size_t count;
    bool on_host, pageable;
    device *device; /* NULL if it is on the host */
} view;

/* INVALID_VALUE unless every byte may be used from `by`. Close it whatever this returns. */
CUresult open_view(view *opened, const operand *of, const work *shape, const device *by,
                   bool writes);
void close_view(view *closed);
/* Takes a copy of pageable memory, which the program may change once its call has returned. */
void stage_view(view *staged);
void note_view_access(const view *used, const work *shape, memory_use how, const clock_set *after);

void copy_views(const view *to, const view *from, const work *shape);
void fill_view(const view *to, const work *shape);

#endif
