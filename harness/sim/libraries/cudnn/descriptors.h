/* A descriptor of the graph interface is a counted set of attributes. It never changes once it is
 * finalized, so threads may then share it. */
#ifndef VL_CUDNN_DESCRIPTORS_H
#define VL_CUDNN_DESCRIPTORS_H

#include "backend.h"
#include "cudnn.h"

#include <stdalign.h>

typedef struct attribute {
    struct attribute *next;
    int name, type;
    size_t count;
    alignas(max_align_t) unsigned char values[]; /* it holds a reference to each descriptor here */
} attribute;

typedef struct descriptor {
    int kind;
    bool is_finalized;
    _Atomic unsigned references;
    attribute *attributes; /* in the order in which they were set */
} descriptor;

/* Negative names are the stand-in's own. */
enum {
    OWN_RANKING = -1,
    OWN_FALLBACK_RANKING = -2,
    OWN_DEVICE = -3,
    OWN_WORKSPACE = -4,
    OWN_OPERANDS = -5
};

descriptor *descriptor_new(int kind);
void descriptor_release(descriptor *d);
bool is_descriptor(const descriptor *d);
bool is_finalized(const descriptor *d, int kind);

void set_attribute(descriptor *d, int name, int type, size_t count, const void *values);
void set_integer(descriptor *d, int name, int type, int64_t value);
/* Takes over the caller's reference to `child`, which counts as finalized from now on. */
void adopt(descriptor *d, int name, descriptor *child);

/* These accept a null descriptor, and give null or zero for what is missing. */
const attribute *find_attribute(const descriptor *d, int name);
int64_t integer_of(const descriptor *d, int name);
descriptor *child_of(const descriptor *d, int name);
/* Copies up to `most` 64-bit integers, and returns how many there are. */
size_t integers_of(const descriptor *d, int name, int64_t *values, size_t most);

/* Zero unless the attribute holds descriptors. */
static inline size_t child_count(const attribute *a) {
    return a && a->type == CUDNN_TYPE_BACKEND_DESCRIPTOR ? a->count : 0;
}

static inline descriptor *child_at(const attribute *a, size_t i) {
    return ((descriptor *const *)(const void *)a->values)[i];
}

/* False if `d` does not describe a tensor. */
bool read_tensor(const descriptor *d, tensor *t);

#endif
