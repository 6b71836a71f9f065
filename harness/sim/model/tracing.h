#ifndef VL_TRACING_H
#define VL_TRACING_H

#include "interfaces/model_tracing.h"
#include "view.h"

void name_kernel(const void *kernel, const char *name);
void trace_work(const stream *on, const work *asked, const view *to, const view *from,
                bool blocking);
/* Gives a graph's new node its id. */
void trace_node(work *node);

#endif
