/* Arrays, kept row by row in a block of the size that an H200's tiled layout takes. */
#include "arrays.h"

#include "memory.h"

#define TILE_BYTES (64 * VL_KIB)
enum { MOST_LEVELS = 18 };

typedef struct array {
    void *handle;
    context *context;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    uint64_t address, bytes; /* no address for one that is sparse or deferred */
    unsigned level_count;    /* 0 unless it is mipmapped */
    bool is_level;
    struct array *levels[MOST_LEVELS];
} array;

uint64_t element_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    switch (shape->Format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return shape->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2 * (uint64_t)shape->NumChannels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT: return 4 * (uint64_t)shape->NumChannels;
    default: return 0;
    }
}

static bool is_volume(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    return shape->Depth && !(shape->Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP));
}

/* Rounds up to `step`, or to the power of two that holds `count` if that is smaller. */
static uint64_t padded(uint64_t count, uint64_t step) {
    while (step / 2 >= count && step > 1) step /= 2;
    return vl_round_up(vl_max(count, 1), step);
}

static uint64_t tiled_bytes(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    uint64_t row = vl_round_up(shape->Width * element_bytes(shape), 64);
    uint64_t rows = vl_max(padded(shape->Height, is_volume(shape) ? 8 : 128), 8);
    return row * rows * padded(shape->Depth, is_volume(shape) ? 16 : 1);
}

static CUDA_ARRAY3D_DESCRIPTOR next_level(CUDA_ARRAY3D_DESCRIPTOR shape) {
    shape.Width = vl_max(shape.Width / 2, 1);
    if (shape.Height) shape.Height = vl_max(shape.Height / 2, 1);
    if (is_volume(&shape)) shape.Depth = vl_max(shape.Depth / 2, 1);
    return shape;
}

static CUresult check_shape(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    REQUIRE(shape && shape->Width && shape->NumChannels && shape->NumChannels != 3 &&
                shape->NumChannels <= 4,
            INVALID_VALUE);
    if (!element_bytes(shape)) return (CUresult)vl_model_unimplemented("arrays of this format");
    REQUIRE(shape->Width <= (is_volume(shape) ? 16384 : 131072), INVALID_VALUE);
    REQUIRE(shape->Height <= (is_volume(shape) ? 16384 : 65536) && shape->Depth <= 32768,
            INVALID_VALUE);
    REQUIRE(shape->Height || !is_volume(shape), INVALID_VALUE);
    return CUDA_SUCCESS;
}

static array *add_array(array made) {
    array *added = NEW(array);
    *added = made;
    added->handle = open_handle(HANDLE_ARRAY, added);
    return added;
}

static CUresult create(void **handle, const CUDA_ARRAY3D_DESCRIPTOR *shape, unsigned levels) {
    ENTER_CONTEXT();
    REQUIRE(handle, INVALID_VALUE);
    TRY(check_shape(shape));
    array made = {
        .context = context, .shape = *shape, .level_count = (unsigned)vl_min(levels, MOST_LEVELS)};
    CUDA_ARRAY3D_DESCRIPTOR level = *shape;
    for (unsigned i = 0; i == 0 || i < made.level_count; i++, level = next_level(level))
        made.bytes += tiled_bytes(&level);
    if (!(shape->Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING))) {
        block *backing = NULL;
        TRY(forbid_unless_relaxed());
        TRY(allocate_on_device(context, made.bytes, BLOCK_INTERNAL, &backing));
        made.address = backing->address;
    }
    array part = {.context = context, .shape = *shape, .address = made.address, .is_level = true};
    for (unsigned i = 0; i < made.level_count; i++, part.shape = next_level(part.shape)) {
        made.levels[i] = add_array(part);
        if (part.address) part.address += tiled_bytes(&part.shape);
    }
    *handle = add_array(made)->handle;
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate_v2(CUarray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    return create((void **)handle, shape, 0);
}

CUresult cuArrayCreate_v2(CUarray *handle, const CUDA_ARRAY_DESCRIPTOR *shape) {
    REQUIRE(shape, INVALID_VALUE);
    return cuArray3DCreate_v2(handle,
                              &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0,
                                                         shape->Format, shape->NumChannels, 0});
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *handle, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                unsigned levels) {
    return create((void **)handle, shape, levels ? levels : 1);
}

static void forget(array *forgotten) {
    close_handle(forgotten->handle, false);
    free(forgotten);
}

void destroy_arrays_of(const context *owner) {
    size_t position = 0;
    for (array *next = NULL; (next = next_object(HANDLE_ARRAY, &position));) {
        if (next->context == owner) forget(next);
    }
}

#define ENTER_ARRAY(handle, mipmapped)                                                             \
    ENTER();                                                                                       \
    array *found = object_of(HANDLE_ARRAY, handle);                                                \
    REQUIRE(found && (found->level_count > 0) == (mipmapped), INVALID_HANDLE)

static CUresult destroy(void *handle, bool mipmapped) {
    ENTER_ARRAY(handle, mipmapped);
    REQUIRE(!found->is_level, INVALID_VALUE);
    block *backing = found->address ? block_at(found->address) : NULL;
    for (unsigned i = 0; i < found->level_count; i++) forget(found->levels[i]);
    forget(found);
    return backing ? free_after_synchronizing(backing) : CUDA_SUCCESS;
}

CUresult cuArrayDestroy(CUarray handle) { return destroy(handle, false); }
CUresult cuMipmappedArrayDestroy(CUmipmappedArray handle) { return destroy(handle, true); }

CUresult cuMipmappedArrayGetLevel(CUarray *level, CUmipmappedArray handle, unsigned index) {
    ENTER_ARRAY(handle, true);
    REQUIRE(level && index < found->level_count, INVALID_VALUE);
    *level = found->levels[index]->handle;
    return CUDA_SUCCESS;
}

CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray handle) {
    ENTER_ARRAY(handle, false);
    REQUIRE(shape, INVALID_VALUE);
    *shape = found->shape;
    return CUDA_SUCCESS;
}

CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR *shape, CUarray handle) {
    CUDA_ARRAY3D_DESCRIPTOR whole;
    TRY(cuArray3DGetDescriptor_v2(&whole, handle));
    REQUIRE(shape && !whole.Depth, INVALID_VALUE);
    *shape = (CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return CUDA_SUCCESS;
}

static CUresult get_needs(CUDA_ARRAY_MEMORY_REQUIREMENTS *needs, void *handle, bool mipmapped) {
    ENTER_ARRAY(handle, mipmapped);
    REQUIRE(needs && found->shape.Flags & CUDA_ARRAY3D_DEFERRED_MAPPING, INVALID_VALUE);
    *needs = (CUDA_ARRAY_MEMORY_REQUIREMENTS){.size = vl_round_up(found->bytes, TILE_BYTES),
                                              .alignment = TILE_BYTES};
    return CUDA_SUCCESS;
}

CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS *needs, CUarray handle,
                                      CUdevice ordinal) {
    (void)ordinal;
    return get_needs(needs, handle, false);
}

CUresult cuMipmappedArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS *needs,
                                               CUmipmappedArray handle, CUdevice ordinal) {
    (void)ordinal;
    return get_needs(needs, handle, true);
}

CUresult array_operand(CUarray handle, size_t x, size_t y, size_t z, const work *shape,
                       operand *found) {
    const array *of = object_of(HANDLE_ARRAY, handle);
    REQUIRE(of && !of->level_count, INVALID_HANDLE);
    uint64_t row = of->shape.Width * element_bytes(&of->shape), rows = vl_max(of->shape.Height, 1);
    REQUIRE(of->address && vl_add(x, shape->width) <= row && vl_add(y, shape->height) <= rows &&
                vl_add(z, shape->depth) <= vl_max(of->shape.Depth, 1),
            INVALID_VALUE);
    *found = (operand){of->address + (z * rows + y) * row + x, row, row * rows, SIDE_DEVICE};
    return CUDA_SUCCESS;
}

CUresult array_levels(const void *handle, CUDA_ARRAY3D_DESCRIPTOR *shape, uint64_t *addresses,
                      uint32_t *count) {
    const array *of = object_of(HANDLE_ARRAY, handle);
    REQUIRE(of, INVALID_HANDLE);
    if (!of->address)
        return (CUresult)vl_model_unimplemented("textures of sparse or deferred arrays");
    *shape = of->shape;
    *count = (uint32_t)vl_max(of->level_count, 1);
    for (unsigned i = 0; i < *count; i++)
        addresses[i] = of->level_count ? of->levels[i]->address : of->address;
    return CUDA_SUCCESS;
}
