/* Making cuBLASLt's descriptors, and their attributes. */
#include "descriptors.h"

#include <stdlib.h>
#include <string.h>

typedef struct attribute {
    uint8_t offset, bytes; /* no bytes for one that we lack */
} attribute;

#define FIELD(type, field) {offsetof(type, field), sizeof((type){0}).field}

/* Each table is indexed by NVIDIA's number for the attribute. */
#define F(field) FIELD(lt_layout, field)
static const attribute lt_layout_attributes[] = {F(type),         F(order),        F(rows),
                                                 F(columns),      F(leading),      F(batch_count),
                                                 F(batch_stride), F(plane_offset), F(batch_mode)};
#undef F
#define F(field) FIELD(lt_matmul, field)
static const attribute lt_matmul_attributes[] = {F(compute_type),
                                                 F(scale_type),
                                                 F(pointer_mode),
                                                 F(op_a),
                                                 F(op_b),
                                                 F(op_c),
                                                 F(fill_mode),
                                                 F(epilogue),
                                                 F(bias),
                                                 [10] = F(bias_stride),
                                                 F(aux),
                                                 F(aux_leading),
                                                 F(aux_stride),
                                                 F(alpha_stride),
                                                 F(multiprocessor_target),
                                                 [17] = F(a_scale),
                                                 F(b_scale),
                                                 F(c_scale),
                                                 F(d_scale),
                                                 F(d_maximum),
                                                 F(aux_type),
                                                 F(aux_scale),
                                                 F(aux_maximum),
                                                 F(fast_accumulation),
                                                 F(bias_type),
                                                 [31] = F(a_scale_mode),
                                                 F(b_scale_mode),
                                                 F(c_scale_mode),
                                                 F(d_scale_mode),
                                                 F(aux_scale_mode),
                                                 F(out_scale),
                                                 F(out_scale_mode),
                                                 F(emulation)};
#undef F
#define F(field) FIELD(lt_transform, field)
static const attribute lt_transform_attributes[] = {F(scale_type), F(pointer_mode), F(op_a),
                                                    F(op_b)};
#undef F
#define F(field) FIELD(lt_preference, field)
static const attribute lt_preference_attributes[] = {
    F(search_mode),       F(workspace_bytes), [3] = F(reductions),
    [5] = F(alignment_a), F(alignment_b),     F(alignment_c),
    F(alignment_d),       F(most_waves),      [12] = F(implementations)};
#undef F
#define F(field) FIELD(lt_algorithm, field)
static const attribute lt_algorithm_attributes[] = {F(id),        F(tile),        F(split),
                                                    F(reduction), F(swizzling),   F(option),
                                                    F(stages),    F(inner_shape), F(cluster_shape)};

static int set(void *object, attribute field, const void *value, size_t bytes) {
    REQUIRE(object && value && bytes == field.bytes, INVALID_VALUE);
    memcpy((char *)object + field.offset, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

static int get(const void *object, attribute field, void *value, size_t bytes, size_t *written) {
    REQUIRE(object && (bytes ? value && bytes == field.bytes : written != NULL), INVALID_VALUE);
    if (bytes) memcpy(value, (const char *)object + field.offset, bytes);
    if (written) *written = field.bytes;
    return CUBLAS_STATUS_SUCCESS;
}

#define FIND(type, id)                                                                             \
    if ((size_t)(id) >= VL_COUNT(type##_attributes) || !type##_attributes[id].bytes)               \
    return vl_library_lacks(__func__)

#define ATTRIBUTES(name, type)                                                                     \
    int cublasLt##name##SetAttribute(type *object, int id, const void *value, size_t bytes) {      \
        FIND(type, id);                                                                            \
        return set(object, type##_attributes[id], value, bytes);                                   \
    }                                                                                              \
    int cublasLt##name##GetAttribute(const type *object, int id, void *value, size_t bytes,        \
                                     size_t *written) {                                            \
        FIND(type, id);                                                                            \
        return get(object, type##_attributes[id], value, bytes, written);                          \
    }

#define LIST(...) __VA_ARGS__

/* `parameters` follow the first, and so start with a comma. The rest are the initial fields. */
#define DESCRIPTOR(name, type, parameters, ...)                                                    \
    ATTRIBUTES(name, type)                                                                         \
    int cublasLt##name##Init_internal(type *object, size_t bytes LIST parameters) {                \
        REQUIRE(object && bytes >= sizeof *object, ALLOC_FAILED);                                  \
        *object = (type){__VA_ARGS__};                                                             \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    int cublasLt##name##Create(type **made LIST parameters) {                                      \
        REQUIRE(made, INVALID_VALUE);                                                              \
        REQUIRE(*made = calloc(1, OPAQUE_BYTES), ALLOC_FAILED);                                    \
        **made = (type){__VA_ARGS__};                                                              \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    int cublasLt##name##Destroy(type *object) {                                                    \
        free(object);                                                                              \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

enum { OPAQUE_BYTES = 512 }; /* a program may copy a descriptor as its opaque type */

DESCRIPTOR(MatrixLayout, lt_layout,
           (, int element, uint64_t rows, uint64_t columns, int64_t leading), .type = element,
           .rows = (int64_t)rows, .columns = (int64_t)columns, .leading = leading, .batch_count = 1)
DESCRIPTOR(MatmulDesc, lt_matmul, (, int compute_type, int scale_type),
           .compute_type = compute_type, .scale_type = scale_type,
           .fill_mode = CUBLAS_FILL_MODE_FULL, .epilogue = 1, .aux_type = -1, .bias_type = -1)
DESCRIPTOR(MatrixTransformDesc, lt_transform, (, int scale_type), .scale_type = scale_type)
DESCRIPTOR(MatmulPreference, lt_preference, (), .implementations = UINT64_MAX, .reductions = 7,
           .alignment_a = 256, .alignment_b = 256, .alignment_c = 256, .alignment_d = 256)
ATTRIBUTES(MatmulAlgoConfig, lt_algorithm)
