#include "descriptors.h"

#include <string.h>

static const char descriptor_kind, attribute_kind;

bool is_descriptor(const descriptor *d) { return vl_object_is(d, &descriptor_kind); }

bool is_finalized(const descriptor *d, int kind) {
    return is_descriptor(d) && d->kind == kind && d->is_finalized;
}

descriptor *descriptor_new(int kind) {
    descriptor *d = vl_object_new(&descriptor_kind, sizeof *d);
    d->kind = kind;
    d->references = 1;
    return d;
}

/* Only finalized descriptors can be referred to, so there are no cycles. */
// NOLINTBEGIN(misc-no-recursion)
static void remove_attribute(attribute **link) {
    attribute *a = *link;
    *link = a->next;
    for (size_t i = 0; i < child_count(a); i++) descriptor_release(child_at(a, i));
    vl_object_free(a);
}

void descriptor_release(descriptor *d) {
    if (--d->references) return;
    while (d->attributes) remove_attribute(&d->attributes);
    vl_object_free(d);
}
// NOLINTEND(misc-no-recursion)

void set_attribute(descriptor *d, int name, int type, size_t count, const void *values) {
    const size_t bytes = vl_multiply(count, element_bytes(type));
    attribute *a = vl_object_new(&attribute_kind, vl_add(sizeof *a, bytes));
    a->name = name, a->type = type, a->count = count;
    if (bytes) memcpy(a->values, values, bytes);
    for (size_t i = 0; i < child_count(a); i++) child_at(a, i)->references++;
    attribute **link = &d->attributes;
    while (*link) {
        if ((*link)->name == name)
            remove_attribute(link);
        else
            link = &(*link)->next;
    }
    *link = a;
}

/* Here and in integer_of(), a narrower integer is the first bytes of a wider one. */
void set_integer(descriptor *d, int name, int type, int64_t value) {
    set_attribute(d, name, type, 1, &value);
}

void adopt(descriptor *d, int name, descriptor *child) {
    child->is_finalized = true;
    set_attribute(d, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, (const void *)&child);
    descriptor_release(child);
}

const attribute *find_attribute(const descriptor *d, int name) {
    const attribute *a = d ? d->attributes : NULL;
    while (a && a->name != name) a = a->next;
    return a;
}

int64_t integer_of(const descriptor *d, int name) {
    const attribute *a = find_attribute(d, name);
    int64_t value = 0;
    if (a && a->count) memcpy(&value, a->values, vl_min(element_bytes(a->type), sizeof value));
    return value;
}

descriptor *child_of(const descriptor *d, int name) {
    const attribute *a = find_attribute(d, name);
    return child_count(a) ? child_at(a, 0) : NULL;
}

size_t integers_of(const descriptor *d, int name, int64_t *values, size_t most) {
    const attribute *a = find_attribute(d, name);
    if (!a || element_bytes(a->type) != sizeof *values) return 0;
    memcpy(values, a->values, vl_min(a->count, most) * sizeof *values);
    return a->count;
}

bool read_tensor(const descriptor *d, tensor *t) {
    *t = (tensor){.type = (int)integer_of(d, CUDNN_ATTR_TENSOR_DATA_TYPE)};
    const size_t rank = integers_of(d, CUDNN_ATTR_TENSOR_DIMENSIONS, t->dims, MOST_DIMENSIONS);
    if (!rank || rank > MOST_DIMENSIONS ||
        integers_of(d, CUDNN_ATTR_TENSOR_STRIDES, t->strides, rank) != rank)
        return false;
    for (size_t i = 0; i < rank; i++) {
        if (t->dims[i] <= 0 || t->strides[i] < 0) return false;
    }
    t->rank = (int)rank;
    return true;
}

int cudnnBackendCreateDescriptor(int kind, descriptor **made) {
    REQUIRE(made, BAD_PARAM_NULL_POINTER);
    REQUIRE(kind >= 0, NOT_SUPPORTED);
    *made = descriptor_new(kind);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnBackendDestroyDescriptor(descriptor *d) {
    REQUIRE(!d || is_descriptor(d), BAD_PARAM);
    if (d) descriptor_release(d);
    return CUDNN_STATUS_SUCCESS;
}

int cudnnBackendSetAttribute(descriptor *d, int name, int type, int64_t count, const void *values) {
    REQUIRE(is_descriptor(d) && (values || !count), BAD_PARAM_NULL_POINTER);
    REQUIRE(!d->is_finalized && name >= 0 && count >= 0, BAD_PARAM);
    for (int64_t i = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++) {
        const descriptor *child = ((descriptor *const *)values)[i];
        REQUIRE(is_descriptor(child), BAD_PARAM_NULL_POINTER);
        REQUIRE(child->is_finalized, BAD_PARAM_NOT_FINALIZED);
    }
    set_attribute(d, name, type, (size_t)count, values);
    return CUDNN_STATUS_SUCCESS;
}

/* A caller that asks for descriptors passes empty ones of its own, to be filled. */
static int fill(descriptor *to, const descriptor *from) {
    REQUIRE(is_descriptor(to) && to->kind == from->kind, BAD_PARAM);
    if (to == from) return CUDNN_STATUS_SUCCESS;
    while (to->attributes) remove_attribute(&to->attributes);
    for (const attribute *a = from->attributes; a; a = a->next)
        set_attribute(to, a->name, a->type, a->count, a->values);
    to->is_finalized = true;
    return CUDNN_STATUS_SUCCESS;
}

/* An attribute that nothing has set is an empty list, as an engine's knobs always are. */
int cudnnBackendGetAttribute(const descriptor *d, int name, int type, int64_t most, int64_t *count,
                             void *values) {
    REQUIRE(is_descriptor(d), BAD_PARAM_NULL_POINTER);
    REQUIRE(d->is_finalized, BAD_PARAM_NOT_FINALIZED);
    REQUIRE(name >= 0 && most >= 0, BAD_PARAM);
    const attribute *a = find_attribute(d, name);
    if (!a && name == CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION)
        return vl_library_lacks("saving cuDNN's description of a device");
    REQUIRE(!a || a->type == type, BAD_PARAM_ATTRIBUTE_TYPE);
    const size_t held = a ? a->count : 0, given = values ? vl_min(held, (size_t)most) : 0;
    GIVE(count, (int64_t)(given ? given : held));
    if (given && !child_count(a)) memcpy(values, a->values, given * element_bytes(type));
    for (size_t i = 0; i < given && child_count(a); i++) {
        const int status = fill(((descriptor **)values)[i], child_at(a, i));
        if (status) return status;
    }
    return CUDNN_STATUS_SUCCESS;
}
