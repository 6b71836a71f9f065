/* Copies and memsets, in all the driver's spellings. */
#include "arrays.h"
#include "graphs.h"
#include "launches.h"

#define ON_DEVICE(value) ((operand){.address = (value), .side = SIDE_DEVICE})
#define ON_HOST(value) ((operand){.address = (uintptr_t)(value), .side = SIDE_HOST})
#define ANYWHERE(value) ((operand){.address = (value), .side = SIDE_ANY})
#define SPREAD(...) __VA_ARGS__

/* Defines a blocking function and its asynchronous twin. `body` uses `on` and `blocking`. */
#define BOTH(name, async_name, parameters, body)                                                   \
    CUresult name(SPREAD parameters) {                                                             \
        CUstream on = NULL;                                                                        \
        const bool blocking = true;                                                                \
        return body;                                                                               \
    }                                                                                              \
    CUresult async_name(SPREAD parameters, CUstream on) {                                          \
        const bool blocking = false;                                                               \
        return body;                                                                               \
    }

static bool is_empty(const work *shape) { return !shape->width || !shape->height || !shape->depth; }

static bool is_on_card(const block *found) {
    return found && (found->kind == BLOCK_DEVICE || found->kind == BLOCK_MAPPING ||
                     found->kind == BLOCK_POOLED);
}

/* Between cards with no peer access, the driver stages a copy through the host. For mapped and for
 * stream-ordered memory it does so only in the calls that name both contexts. */
static bool needs_peer_call(operand to, operand from) {
    const block *target = block_at(to.address), *source = block_at(from.address);
    return machine.lacks_peer_access && is_on_card(target) && is_on_card(source) &&
           target->device != source->device &&
           (target->kind != BLOCK_DEVICE || source->kind != BLOCK_DEVICE);
}

static CUresult copy_between(operand to, operand from, size_t bytes, CUstream handle, bool blocking,
                             bool is_peer_call) {
    ENTER_STREAM(handle);
    REQUIRE(is_peer_call || !bytes || !needs_peer_call(to, from), INVALID_VALUE);
    work copy = {
        .kind = WORK_COPY, .to = to, .from = from, .width = bytes, .height = 1, .depth = 1};
    return is_empty(&copy) ? CUDA_SUCCESS : submit(stream, &copy, blocking);
}

static CUresult copy_line(operand to, operand from, size_t bytes, CUstream handle, bool blocking) {
    return copy_between(to, from, bytes, handle, blocking, false);
}

BOTH(cuMemcpy, cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
     copy_line(ANYWHERE(to), ANYWHERE(from), bytes, on, blocking))
BOTH(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t bytes),
     copy_line(ON_DEVICE(to), ON_HOST(from), bytes, on, blocking))
BOTH(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes),
     copy_line(ON_HOST(to), ON_DEVICE(from), bytes, on, blocking))
BOTH(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t bytes),
     copy_line(ON_DEVICE(to), ON_DEVICE(from), bytes, on, blocking))

BOTH(cuMemcpyPeer, cuMemcpyPeerAsync,
     (CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context, size_t bytes),
     to_context &&from_context
         ? copy_between(ON_DEVICE(to), ON_DEVICE(from), bytes, on, blocking, true)
         : CUDA_ERROR_INVALID_CONTEXT)

/* One end of a CUDA_MEMCPY3D. */
typedef struct end {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t x, y, z, pitch, height;
} end;

static CUresult resolve(const end *given, const work *shape, operand *found) {
    if (given->type == CU_MEMORYTYPE_ARRAY)
        return array_operand(given->array, given->x, given->y, given->z, shape, found);
    REQUIRE(given->type >= CU_MEMORYTYPE_HOST && given->type <= CU_MEMORYTYPE_UNIFIED,
            INVALID_VALUE);
    REQUIRE(given->pitch >= shape->width || (!given->pitch && shape->height * shape->depth == 1),
            INVALID_VALUE);
    REQUIRE(shape->depth == 1 || given->height >= shape->height, INVALID_VALUE);
    *found = given->type == CU_MEMORYTYPE_HOST     ? ON_HOST(given->host)
             : given->type == CU_MEMORYTYPE_DEVICE ? ON_DEVICE(given->device)
                                                   : ANYWHERE(given->device);
    found->pitch = given->pitch;
    found->slice_pitch = given->pitch * given->height;
    found->address += given->z * found->slice_pitch + given->y * found->pitch + given->x;
    return CUDA_SUCCESS;
}

static CUresult copy_box(end to, end from, size_t width, size_t height, size_t depth,
                         CUstream handle, bool blocking) {
    ENTER_STREAM(handle);
    work copy = {.kind = WORK_COPY, .width = width, .height = height, .depth = depth};
    if (is_empty(&copy)) return CUDA_SUCCESS;
    TRY(resolve(&to, &copy, &copy.to));
    TRY(resolve(&from, &copy, &copy.from));
    return submit(stream, &copy, blocking);
}

#define END(side, z, height)                                                                       \
    (end) {                                                                                        \
        copy->side##MemoryType, copy->side##Host, copy->side##Device, copy->side##Array,           \
            copy->side##XInBytes, copy->side##Y, z, copy->side##Pitch, height                      \
    }

CUresult describe_copy(const CUDA_MEMCPY3D *copy, work *made) {
    *made = (work){WORK_COPY, .width = copy->WidthInBytes, .height = copy->Height,
                   .depth = copy->Depth};
    REQUIRE(!is_empty(made), INVALID_VALUE);
    TRY(resolve(&END(dst, copy->dstZ, copy->dstHeight), made, &made->to));
    return resolve(&END(src, copy->srcZ, copy->srcHeight), made, &made->from);
}

BOTH(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, (const CUDA_MEMCPY2D *copy),
     copy ? copy_box(END(dst, 0, 0), END(src, 0, 0), copy->WidthInBytes, copy->Height, 1, on,
                     blocking)
          : CUDA_ERROR_INVALID_VALUE)
BOTH(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, (const CUDA_MEMCPY3D *copy),
     copy ? copy_box(END(dst, copy->dstZ, copy->dstHeight), END(src, copy->srcZ, copy->srcHeight),
                     copy->WidthInBytes, copy->Height, copy->Depth, on, blocking)
          : CUDA_ERROR_INVALID_VALUE)

/* Not an alias: the shim tells functions apart by their addresses. */
CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D *copy) { return cuMemcpy2D_v2(copy); }

#define IN_ARRAY(handle, offset)                                                                   \
    ((end){.type = CU_MEMORYTYPE_ARRAY, .array = (handle), .x = (offset)})
#define IN_HOST(pointer) ((end){.type = CU_MEMORYTYPE_HOST, .host = (pointer)})

BOTH(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2,
     (CUarray to, size_t offset, const void *from, size_t bytes),
     copy_box(IN_ARRAY(to, offset), IN_HOST(from), bytes, 1, 1, on, blocking))
BOTH(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, (void *to, CUarray from, size_t offset, size_t bytes),
     copy_box(IN_HOST(to), IN_ARRAY(from, offset), bytes, 1, 1, on, blocking))

static CUresult fill(CUdeviceptr to, size_t pitch, uint32_t value, unsigned element_bytes,
                     size_t count, size_t rows, CUstream handle, bool blocking) {
    ENTER_STREAM(handle);
    work asked = {.kind = WORK_FILL,
                  .to = {.address = to, .pitch = pitch, .side = SIDE_DEVICE},
                  .width = vl_multiply(count, element_bytes),
                  .height = rows,
                  .depth = 1,
                  .value = value,
                  .element_bytes = element_bytes};
    if (is_empty(&asked)) return CUDA_SUCCESS;
    REQUIRE(to % element_bytes == 0 &&
                (rows == 1 || (pitch >= asked.width && pitch % element_bytes == 0)),
            INVALID_VALUE);
    return submit(stream, &asked, blocking);
}

#define MEMSETS(bits, type)                                                                        \
    BOTH(cuMemsetD##bits##_v2, cuMemsetD##bits##Async, (CUdeviceptr to, type value, size_t count), \
         fill(to, 0, value, sizeof value, count, 1, on, blocking))                                 \
    BOTH(cuMemsetD2D##bits##_v2, cuMemsetD2D##bits##Async,                                         \
         (CUdeviceptr to, size_t pitch, type value, size_t count, size_t rows),                    \
         fill(to, pitch, value, sizeof value, count, rows, on, blocking))

MEMSETS(8, unsigned char)
MEMSETS(16, unsigned short)
MEMSETS(32, unsigned)
