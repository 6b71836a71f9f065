#include "runtime.h"

/* The runtime's array flags have the driver's values. */

static const struct {
    enum cudaChannelFormatKind kind;
    int bits;
    CUarray_format format;
} formats[] = {{cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
               {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
               {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
               {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
               {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
               {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
               {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
               {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT}};

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind) {
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

int describe_array(const struct cudaChannelFormatDesc *channels, struct cudaExtent extent,
                   unsigned flags, CUDA_ARRAY3D_DESCRIPTOR *shape) {
    REQUIRE(channels, InvalidValue);
    if (channels->f > cudaChannelFormatKindNone)
        return vl_model_unimplemented("arrays of this format");
    const int x = channels->x;
    unsigned count = channels->w ? 4 : channels->y ? 2 : 1;
    REQUIRE(channels->y == (count > 1 ? x : 0) && channels->z == (count > 2 ? x : 0) &&
                channels->w == channels->z,
            InvalidChannelDescriptor);
    for (size_t i = 0; i < VL_COUNT(formats); i++) {
        if (formats[i].kind != channels->f || formats[i].bits != x) continue;
        *shape = (CUDA_ARRAY3D_DESCRIPTOR){extent.width,      extent.height, extent.depth,
                                           formats[i].format, count,         flags};
        return 0;
    }
    return cudaErrorInvalidChannelDescriptor;
}

static int create_array(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                        struct cudaExtent extent, unsigned flags) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(describe_array(channels, extent, flags, &shape));
    REQUIRE(extent.width, InvalidValue);
    return (int)cuArray3DCreate((CUarray *)array, &shape);
}

static int create_mipmap(cudaMipmappedArray_t *array, const struct cudaChannelFormatDesc *channels,
                         struct cudaExtent extent, unsigned levels, unsigned flags) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(describe_array(channels, extent, flags, &shape));
    return (int)cuMipmappedArrayCreate((CUmipmappedArray *)array, &shape, levels);
}

struct cudaChannelFormatDesc describe_channels(CUarray_format format, unsigned count) {
    size_t i = 0;
    while (i + 1 < VL_COUNT(formats) && formats[i].format != format) i++;
    const int bits = formats[i].bits, rest = count > 2 ? bits : 0;
    return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, rest, rest, formats[i].kind);
}

static int get_info(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent,
                    unsigned *flags, cudaArray_const_t array) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(cuArray3DGetDescriptor(&shape, (CUarray)array));
    if (extent) *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags) *flags = shape.Flags;
    if (channels) *channels = describe_channels(shape.Format, shape.NumChannels);
    return 0;
}

WITH_CONTEXT(cudaMallocArray,
             (cudaArray_t * array, const struct cudaChannelFormatDesc *channels, size_t width,
              size_t height, unsigned flags),
             create_array(array, channels, (struct cudaExtent){width, height, 0}, flags))
WITH_CONTEXT(cudaMalloc3DArray,
             (cudaArray_t * array, const struct cudaChannelFormatDesc *channels,
              struct cudaExtent extent, unsigned flags),
             create_array(array, channels, extent, flags))
WITH_CONTEXT(cudaMallocMipmappedArray,
             (cudaMipmappedArray_t * array, const struct cudaChannelFormatDesc *channels,
              struct cudaExtent extent, unsigned levels, unsigned flags),
             create_mipmap(array, channels, extent, levels, flags))
WITH_CONTEXT(cudaFreeArray, (cudaArray_t array),
             array ? cuArrayDestroy((CUarray)array) : CUDA_SUCCESS)
WITH_CONTEXT(cudaFreeMipmappedArray, (cudaMipmappedArray_t array),
             array ? cuMipmappedArrayDestroy((CUmipmappedArray)array) : CUDA_SUCCESS)
WITH_CONTEXT(cudaGetMipmappedArrayLevel,
             (cudaArray_t * level, cudaMipmappedArray_const_t array, unsigned index),
             cuMipmappedArrayGetLevel((CUarray *)level, (CUmipmappedArray)array, index))
WITH_CONTEXT(cudaArrayGetInfo,
             (struct cudaChannelFormatDesc * channels, struct cudaExtent *extent, unsigned *flags,
              cudaArray_t array),
             get_info(channels, extent, flags, array))
WITH_CONTEXT(cudaGetChannelDesc, (struct cudaChannelFormatDesc * channels, cudaArray_const_t array),
             get_info(channels, NULL, NULL, array))
