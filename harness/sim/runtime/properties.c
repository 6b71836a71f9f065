/* cudaGetDeviceProperties, whose structure differs between CUDA 12 and 13. */
#include "runtime.h"

#define A(name) CU_DEVICE_ATTRIBUTE_##name

#if RUNTIME_MAJOR == 12
typedef struct properties {
    char name[256];
    CUuuid uuid;
    char luid[8];
    unsigned luid_node_mask;
    size_t totalGlobalMem;
#define FIELD(type, name, attribute) type name;
#define OLD FIELD
#define ARRAY(name, ...) int name[sizeof((int[]){__VA_ARGS__}) / sizeof(int)];
#include "device_properties.def"
#undef FIELD
#undef ARRAY
    int reserved[63];
} properties;
_Static_assert(sizeof(properties) == 1032, "the size of CUDA 12's cudaDeviceProp");
#else
typedef struct cudaDeviceProp properties;
#define OLD(type, name, attribute)
#endif

static int read_attributes(int *values, const CUdevice_attribute *attributes, size_t count,
                           int device) {
    for (size_t i = 0; i < count; i++)
        TRY(vl_model_attribute(&values[i], (int)attributes[i], device));
    return 0;
}

/* The real runtime answers from what it read at start-up, so no point is passed here either. */
static int get_properties(properties *filled, int device) {
    int value = 0, error = 0;
    REQUIRE(filled, InvalidValue);
    memset(filled, 0, sizeof *filled);
    TRY(cuDeviceGetName(filled->name, sizeof filled->name, device));
    TRY(cuDeviceGetUuid(&filled->uuid, device));
    TRY(cuDeviceTotalMem(&filled->totalGlobalMem, device));
#define FIELD(type, name, attribute)                                                               \
    error |= vl_model_attribute(&value, attribute, device);                                        \
    filled->name = (type)value;
#define ARRAY(name, ...)                                                                           \
    error |= read_attributes(filled->name, (const CUdevice_attribute[]){__VA_ARGS__},              \
                             VL_COUNT(filled->name), device);
#include "device_properties.def"
    return error;
}

#if RUNTIME_MAJOR == 12
WITH_DRIVER(cudaGetDeviceProperties_v2, (properties * filled, int device),
            get_properties(filled, device))
#endif
WITH_DRIVER(cudaGetDeviceProperties, (struct cudaDeviceProp * filled, int device),
            get_properties((properties *)filled, device))
