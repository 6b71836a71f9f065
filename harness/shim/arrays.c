/* CUDA arrays. Their layout is the driver's secret, so it is asked what one would take. */
#include "shim.h"

#include "base/util.h"

#define TAKES_NO_MEMORY (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)

/* For drivers that cannot say: the elements with no padding, at the widest channel when unsure. */
static uint64_t unpadded_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    CUarray_format format = shape->Format;
    uint64_t bytes = 4;
    if (format == CU_AD_FORMAT_UNSIGNED_INT8 || format == CU_AD_FORMAT_SIGNED_INT8) bytes = 1;
    if (format == CU_AD_FORMAT_UNSIGNED_INT16 || format == CU_AD_FORMAT_SIGNED_INT16 ||
        format == CU_AD_FORMAT_HALF)
        bytes = 2;
    bytes = vl_multiply(vl_multiply(bytes * shape->NumChannels, shape->Width),
                        vl_multiply(vl_max(shape->Height, 1), vl_max(shape->Depth, 1)));
    return levels > 1 ? vl_add(bytes, bytes / 3) : bytes;
}

/* Makes a twin with no memory behind it, whose needs can be queried. `levels` is 0 for a plain
 * array. Sets event->bytes. */
static void measure(vl_event *event, CUDA_ARRAY3D_DESCRIPTOR shape, unsigned levels) {
    CUDA_ARRAY_MEMORY_REQUIREMENTS needs = {.size = unpadded_bytes(&shape, levels)};
    CUarray array = NULL;
    CUmipmappedArray mipmap = NULL;
    CUresult result = CUDA_ERROR_NOT_SUPPORTED;
    CUdevice device = 0;
    if (shape.Flags & TAKES_NO_MEMORY) return;
    shape.Flags |= CUDA_ARRAY3D_DEFERRED_MAPPING;
    if (driver.cuArrayGetMemoryRequirements && driver.cuCtxGetDevice(&device) == CUDA_SUCCESS) {
        result = levels ? driver.cuMipmappedArrayCreate(&mipmap, &shape, levels)
                        : driver.cuArray3DCreate_v2(&array, &shape);
    }
    if (result == CUDA_SUCCESS && levels) {
        driver.cuMipmappedArrayGetMemoryRequirements(&needs, mipmap, device);
        driver.cuMipmappedArrayDestroy(mipmap);
    } else if (result == CUDA_SUCCESS) {
        driver.cuArrayGetMemoryRequirements(&needs, array, device);
        driver.cuArrayDestroy(array);
    }
    /* That figure is rounded to whole tiles, which small arrays do not pay for. */
    uint64_t unpadded = vl_round_up(unpadded_bytes(&shape, levels), VL_SMALL_STRIDE);
    event->bytes = needs.size <= needs.alignment ? unpadded : needs.size;
}

static CUresult commit_array(vl_event *event, vl_resource *resource, CUresult result,
                             const CUarray *array) {
    CUresult outcome = shim_commit(event, resource, result, result ? 0 : (uintptr_t)*array);
    if (outcome != result) driver.cuArrayDestroy(*array);
    return outcome;
}

CUresult shim_create_array(vl_event *event, REAL(cuArrayCreate_v2), CUarray *array,
                           const CUDA_ARRAY_DESCRIPTOR *shape) {
    vl_resource resource;
    if (!array || !shape) return real(array, shape);
    measure(event,
            (CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0, shape->Format,
                                      shape->NumChannels, 0},
            0);
    CUresult result = shim_prepare(event, VL_KIND_ARRAY, &resource);
    return result ? result : commit_array(event, &resource, real(array, shape), array);
}

CUresult shim_create_array_3d(vl_event *event, REAL(cuArray3DCreate_v2), CUarray *array,
                              const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    vl_resource resource;
    if (!array || !shape) return real(array, shape);
    measure(event, *shape, 0);
    CUresult result = shim_prepare(event, VL_KIND_ARRAY, &resource);
    return result ? result : commit_array(event, &resource, real(array, shape), array);
}

CUresult shim_create_mipmap(vl_event *event, REAL(cuMipmappedArrayCreate), CUmipmappedArray *array,
                            const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    vl_resource resource;
    if (!array || !shape) return real(array, shape, levels);
    measure(event, *shape, levels ? levels : 1);
    CUresult result = shim_prepare(event, VL_KIND_ARRAY, &resource);
    if (result != CUDA_SUCCESS) return result;
    result = real(array, shape, levels);
    CUresult outcome = shim_commit(event, &resource, result, result ? 0 : (uintptr_t)*array);
    if (outcome != result) driver.cuMipmappedArrayDestroy(*array);
    return outcome;
}
