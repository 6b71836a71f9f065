/* What the parts of the stand-in for cuDNN share. */
#ifndef VL_CUDNN_H
#define VL_CUDNN_H

#include "sim/libraries/common/library.h"

enum {
    CUDNN_STATUS_SUCCESS = 0,
    CUDNN_STATUS_NOT_INITIALIZED = 1001,
    CUDNN_STATUS_BAD_PARAM = 2000,
    CUDNN_STATUS_BAD_PARAM_NULL_POINTER = 2002,
    CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED = 2004,
    CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE = 2010,
    CUDNN_STATUS_NOT_SUPPORTED = 3000,
    CUDNN_STATUS_INTERNAL_ERROR = 4000,
    CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED = 4003,
    CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED = 4004,
    CUDNN_STATUS_EXECUTION_FAILED = 5000,
    CUDNN_STATUS_EXECUTION_FAILED_CUDART = 5003
};
enum { CUDNN_DATA_FLOAT = 0, CUDNN_DATA_DOUBLE = 1, CUDNN_DATA_HALF = 2, CUDNN_DATA_BFLOAT16 = 9 };
enum { CUDNN_TENSOR_NCHW = 0, CUDNN_TENSOR_NHWC = 1, CUDNN_TENSOR_NCHW_VECT_C = 2 };
enum {
    CUDNN_DEFAULT_MATH = 0,
    CUDNN_TENSOR_OP_MATH = 1,
    CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION = 2,
    CUDNN_FMA_MATH = 3
};
enum { MOST_DIMENSIONS = 12 };

#define REQUIRE(condition, status)                                                                 \
    do {                                                                                           \
        if (!(condition)) return CUDNN_STATUS_##status;                                            \
    } while (0)

/* Stores an answer that the caller may not want. */
#define GIVE(pointer, value)                                                                       \
    do {                                                                                           \
        if (pointer) *(pointer) = (value);                                                         \
    } while (0)

static inline uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

/* handle.c */

typedef struct dnn_handle {
    vl_holdings held;
    CUstream stream;
    CUdevice device;
} dnn_handle;

bool is_handle(const dnn_handle *h);
#define ENTER(h) REQUIRE(is_handle(h), BAD_PARAM)

vl_version dnn_version(void);
/* Zero if the driver does not say. */
int device_attribute(CUdevice device, CUdevice_attribute attribute);

/* Queues work that is never computed, and gives cuDNN's status. */
int submit(const dnn_handle *h, const char *name, const vl_access *accesses, size_t count);
#define SUBMIT(h, ...)                                                                             \
    submit(h, __func__, (vl_access[]){__VA_ARGS__}, VL_COUNT(((vl_access[]){__VA_ARGS__})))

/* Defines the functions that create and destroy a legacy descriptor. `kind` tells it from others.
 */
#define DESCRIPTOR(name, type, kind)                                                               \
    int cudnnCreate##name##Descriptor(__typeof__(type) **made) {                                   \
        REQUIRE(made, BAD_PARAM);                                                                  \
        *made = vl_object_new(&(kind), sizeof(type));                                              \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }                                                                                              \
    int cudnnDestroy##name##Descriptor(__typeof__(type) *made) {                                   \
        REQUIRE(!made || vl_object_is(made, &(kind)), BAD_PARAM);                                  \
        vl_object_free(made);                                                                      \
        return CUDNN_STATUS_SUCCESS;                                                               \
    }

/* tensors.c */

/* Filters are tensors too. The batch comes first, and then the channels, in every layout. */
typedef struct tensor {
    int type, format, rank;
    int64_t dims[MOST_DIMENSIONS], strides[MOST_DIMENSIONS];
} tensor;

/* Whether it is a tensor's or a filter's descriptor, and has been set. */
bool is_tensor(const tensor *t);
uint64_t type_bytes(int type);
uint64_t element_count(const tensor *t);
/* From the first element to the end of the last. */
uint64_t tensor_bytes(const tensor *t);
bool has_channels_last(const tensor *t);
int cudnnSetTensorNdDescriptorEx(tensor *t, int format, int type, int rank, const int *dims);

/* How a call uses an output that it adds to `beta` times the old contents. */
vl_access_mode blend_mode(const tensor *t, const void *beta);

#define READS(t, pointer) VL_ACCESS(VL_READS, pointer, (pointer) ? tensor_bytes(t) : 0)
#define WRITES(t, pointer) VL_ACCESS(VL_WRITES, pointer, (pointer) ? tensor_bytes(t) : 0)
#define UPDATES(t, pointer) VL_ACCESS(VL_UPDATES, pointer, (pointer) ? tensor_bytes(t) : 0)
#define BLENDS(t, pointer, beta) VL_ACCESS(blend_mode(t, beta), pointer, tensor_bytes(t))
/* Memory of a size that the caller gives, which may be zero. */
#define SPACE(mode, pointer, bytes) VL_ACCESS(mode, (bytes) > 0 ? (pointer) : NULL, bytes)

/* dropout.c */

typedef struct dropout {
    float probability;
    void *states;
    size_t state_bytes;
    unsigned long long seed;
} dropout;

bool is_dropout(const dropout *d);

#endif
