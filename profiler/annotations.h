/* What each call was made under, by device and correlation id. */
#ifndef VL_PROFILER_ANNOTATIONS_H
#define VL_PROFILER_ANNOTATIONS_H

#include "support.h"

vl_annotations *annotations_create(const vl_host_allocator *host, uint32_t devices, uint64_t limit);
void annotations_destroy(vl_annotations *self);
/* Returns the annotation that the key now has. */
const char *annotations_add(vl_annotations *self, uint32_t device, uint32_t correlation_id,
                            const vl_annotation *added);
vl_annotation annotations_find(const vl_annotations *self, uint32_t device,
                               uint32_t correlation_id);

#endif
