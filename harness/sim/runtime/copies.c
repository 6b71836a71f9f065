/* Copies and memsets. */
#include "runtime.h"

DECLARE_PER_THREAD(cuMemcpy);
DECLARE_PER_THREAD(cuMemcpyHtoD_v2);
DECLARE_PER_THREAD(cuMemcpyDtoH_v2);
DECLARE_PER_THREAD(cuMemcpyDtoD_v2);
DECLARE_PER_THREAD(cuMemcpyPeer);
DECLARE_PER_THREAD(cuMemcpy3D_v2);
DECLARE_PER_THREAD(cuMemsetD8_v2);
DECLARE_PER_THREAD(cuMemsetD2D8_v2);

#define SPREAD(...) __VA_ARGS__
/* Defines a blocking function and its asynchronous twin. `body` uses `on`: NULL, or the stream. */
#define BOTH(name, parameters, body)                                                               \
    cudaError_t name(SPREAD parameters) {                                                          \
        const CUstream *on = NULL;                                                                 \
        int error = bind_context();                                                                \
        return finish(error ? error : (int)(body));                                                \
    }                                                                                              \
    cudaError_t name##Async(SPREAD parameters, cudaStream_t stream) {                              \
        const CUstream *on = &(CUstream){meant(stream)};                                           \
        int error = bind_context();                                                                \
        return finish(error ? error : (int)(body));                                                \
    }
#define EITHER(blocking, asynchronous, ...)                                                        \
    (int)(on ? asynchronous(__VA_ARGS__, *on) : ON_DEFAULT_STREAM(blocking)(__VA_ARGS__))

static int copy_line(void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind,
                     const CUstream *on) {
    REQUIRE((unsigned)kind <= cudaMemcpyDefault, InvalidMemcpyDirection);
    if (!bytes) return 0;
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return EITHER(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync, address_of(to), from, bytes);
    case cudaMemcpyDeviceToHost:
        return EITHER(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync, to, address_of(from), bytes);
    case cudaMemcpyDeviceToDevice:
        return EITHER(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync, address_of(to), address_of(from), bytes);
    default: return EITHER(cuMemcpy, cuMemcpyAsync, address_of(to), address_of(from), bytes);
    }
}

static int copy_peer(void *to, int to_device, const void *from, int from_device, size_t bytes,
                     const CUstream *on) {
    CUcontext to_context = NULL, from_context = NULL;
    if (!bytes) return 0;
    TRY(primary_context(to_device, &to_context));
    TRY(primary_context(from_device, &from_context));
    return EITHER(cuMemcpyPeer, cuMemcpyPeerAsync, address_of(to), to_context, address_of(from),
                  from_context, bytes);
}

static int copy_symbol(const void *symbol, void *other, size_t bytes, size_t offset,
                       enum cudaMemcpyKind kind, bool to_symbol, const CUstream *on) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (!bytes) return 0;
    TRY(find_symbol(symbol, &address, &size));
    REQUIRE(vl_add(offset, bytes) <= size, InvalidValue);
    REQUIRE(kind != cudaMemcpyHostToHost &&
                kind != (to_symbol ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            InvalidMemcpyDirection);
    void *place = (void *)(uintptr_t)(address + offset);
    return to_symbol ? copy_line(place, other, bytes, kind, on)
                     : copy_line(other, place, bytes, kind, on);
}

static CUmemorytype memory_type(cudaArray_const_t array, enum cudaMemcpyKind kind,
                                enum cudaMemcpyKind host_kind) {
    if (array) return CU_MEMORYTYPE_ARRAY;
    if (kind == cudaMemcpyDefault) return CU_MEMORYTYPE_UNIFIED;
    return kind == cudaMemcpyHostToHost || kind == host_kind ? CU_MEMORYTYPE_HOST
                                                             : CU_MEMORYTYPE_DEVICE;
}

/* Widths and x positions count `element` bytes in an array, and bytes elsewhere. */
static int describe_box(const struct cudaMemcpy3DParms *asked, size_t element,
                        CUDA_MEMCPY3D *made) {
    const struct cudaPitchedPtr *to = &asked->dstPtr, *from = &asked->srcPtr;
    const size_t width = asked->extent.width * element;
    REQUIRE((unsigned)asked->kind <= cudaMemcpyDefault, InvalidMemcpyDirection);
    if (!width || !asked->extent.height || !asked->extent.depth) return 0;
    /* An end with neither is left for the driver to reject, where it becomes a finding. */
    REQUIRE(!(asked->dstArray && to->ptr) && !(asked->srcArray && from->ptr), InvalidValue);
    bool one_row = asked->extent.height == 1 && asked->extent.depth == 1;
    REQUIRE(one_row || ((asked->dstArray || to->pitch >= width) &&
                        (asked->srcArray || from->pitch >= width)),
            InvalidPitchValue);
    *made = (CUDA_MEMCPY3D){
        .srcXInBytes = asked->srcPos.x * (asked->srcArray ? element : 1),
        .srcY = asked->srcPos.y,
        .srcZ = asked->srcPos.z,
        .srcMemoryType = memory_type(asked->srcArray, asked->kind, cudaMemcpyHostToDevice),
        .srcHost = from->ptr,
        .srcDevice = address_of(from->ptr),
        .srcArray = (CUarray)asked->srcArray,
        .srcPitch = from->pitch,
        .srcHeight = from->ysize,
        .dstXInBytes = asked->dstPos.x * (asked->dstArray ? element : 1),
        .dstY = asked->dstPos.y,
        .dstZ = asked->dstPos.z,
        .dstMemoryType = memory_type(asked->dstArray, asked->kind, cudaMemcpyDeviceToHost),
        .dstHost = to->ptr,
        .dstDevice = address_of(to->ptr),
        .dstArray = (CUarray)asked->dstArray,
        .dstPitch = to->pitch,
        .dstHeight = to->ysize,
        .WidthInBytes = width,
        .Height = asked->extent.height,
        .Depth = asked->extent.depth};
    return 0;
}

static int copy_box(const struct cudaMemcpy3DParms *asked, size_t element, const CUstream *on) {
    CUDA_MEMCPY3D copy = {0};
    TRY(describe_box(asked, element, &copy));
    return copy.Depth ? EITHER(cuMemcpy3D_v2, cuMemcpy3DAsync, &copy) : 0;
}

int describe_copy(const struct cudaMemcpy3DParms *asked, CUDA_MEMCPY3D *made) {
    struct cudaChannelFormatDesc channels = {.x = 8};
    REQUIRE(asked, InvalidValue);
    cudaArray_t array = asked->dstArray ? asked->dstArray : asked->srcArray;
    if (array) TRY(cudaGetChannelDesc(&channels, array));
    return describe_box(asked, (size_t)(channels.x + channels.y + channels.z + channels.w) / 8,
                        made);
}

static int copy_3d(const struct cudaMemcpy3DParms *asked, const CUstream *on) {
    CUDA_MEMCPY3D copy = {0};
    TRY(describe_copy(asked, &copy));
    return copy.Depth ? EITHER(cuMemcpy3D_v2, cuMemcpy3DAsync, &copy) : 0;
}

#define COPY_RECTANGLE(...)                                                                        \
    copy_box(&(struct cudaMemcpy3DParms){.extent = {width, height, 1}, .kind = kind, __VA_ARGS__}, \
             1, on)
#define PITCHED(pointer, row_bytes) {.ptr = (void *)(pointer), .pitch = (row_bytes)}

/* The old calls take an array's rows as one line. */
static int copy_along_array(cudaArray_const_t array, size_t x, size_t y, void *other, size_t bytes,
                            enum cudaMemcpyKind kind, bool writes_array, const CUstream *on) {
    struct cudaChannelFormatDesc channels;
    struct cudaExtent extent;
    TRY(cudaArrayGetInfo(&channels, &extent, NULL, (cudaArray_t)array));
    const size_t row =
        extent.width * (size_t)(channels.x + channels.y + channels.z + channels.w) / 8;
    REQUIRE(x < row &&
                vl_add(vl_multiply(y, row), vl_add(x, bytes)) <= row * vl_max(extent.height, 1),
            InvalidValue);
    for (size_t done = 0; done < bytes; x = 0) {
        const size_t width = vl_min(row - x, bytes - done),
                     height = width == row ? (bytes - done) / row : 1;
        const struct cudaPitchedPtr line = PITCHED((char *)other + done, row);
        TRY(writes_array ? COPY_RECTANGLE(.dstArray = (cudaArray_t)array, .dstPos = {x, y, 0},
                                          .srcPtr = line)
                         : COPY_RECTANGLE(.srcArray = (cudaArray_t)array, .srcPos = {x, y, 0},
                                          .dstPtr = line));
        done += width * height;
        y += height;
    }
    return 0;
}

BOTH(cudaMemcpyToArray,
     (cudaArray_t to, size_t x, size_t y, const void *from, size_t bytes, enum cudaMemcpyKind kind),
     copy_along_array(to, x, y, (void *)from, bytes, kind, true, on))
BOTH(cudaMemcpyFromArray,
     (void *to, cudaArray_const_t from, size_t x, size_t y, size_t bytes, enum cudaMemcpyKind kind),
     copy_along_array(from, x, y, to, bytes, kind, false, on))
BOTH(cudaMemcpy, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
     copy_line(to, from, bytes, kind, on))
BOTH(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t bytes),
     copy_peer(to, to_device, from, from_device, bytes, on))
BOTH(cudaMemcpyToSymbol,
     (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
     copy_symbol(symbol, (void *)from, bytes, offset, kind, true, on))
BOTH(cudaMemcpyFromSymbol,
     (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
     copy_symbol(symbol, to, bytes, offset, kind, false, on))
BOTH(cudaMemcpy2D,
     (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height,
      enum cudaMemcpyKind kind),
     COPY_RECTANGLE(.dstPtr = PITCHED(to, to_pitch), .srcPtr = PITCHED(from, from_pitch)))
BOTH(cudaMemcpy2DToArray,
     (cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width,
      size_t height, enum cudaMemcpyKind kind),
     COPY_RECTANGLE(.dstArray = to, .dstPos = {x, y, 0}, .srcPtr = PITCHED(from, pitch)))
BOTH(cudaMemcpy2DFromArray,
     (void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width,
      size_t height, enum cudaMemcpyKind kind),
     COPY_RECTANGLE(.dstPtr = PITCHED(to, pitch), .srcArray = (cudaArray_t)from,
                    .srcPos = {x, y, 0}))
BOTH(cudaMemcpy3D, (const struct cudaMemcpy3DParms *asked), copy_3d(asked, on))

static int fill_rectangle(void *to, size_t pitch, int value, size_t width, size_t height,
                          const CUstream *on) {
    if (!width || !height) return 0;
    return EITHER(cuMemsetD2D8_v2, cuMemsetD2D8Async, address_of(to), pitch, (unsigned char)value,
                  width, height);
}

static int fill_box(struct cudaPitchedPtr to, int value, struct cudaExtent extent,
                    const CUstream *on) {
    if (extent.height == to.ysize)
        return fill_rectangle(to.ptr, to.pitch, value, extent.width, extent.height * extent.depth,
                              on);
    REQUIRE(extent.height < to.ysize || extent.depth <= 1, InvalidValue);
    for (size_t z = 0; z < extent.depth; z++)
        TRY(fill_rectangle((char *)to.ptr + z * to.pitch * to.ysize, to.pitch, value, extent.width,
                           extent.height, on));
    return 0;
}

BOTH(cudaMemset, (void *to, int value, size_t bytes),
     bytes ? EITHER(cuMemsetD8_v2, cuMemsetD8Async, address_of(to), (unsigned char)value, bytes)
           : 0)
BOTH(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
     fill_rectangle(to, pitch, value, width, height, on))
BOTH(cudaMemset3D, (struct cudaPitchedPtr to, int value, struct cudaExtent extent),
     fill_box(to, value, extent, on))
