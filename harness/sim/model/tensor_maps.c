/* Descriptors for the tensor memory accelerator. Their contents are the driver's own. */
#include "model.h"
#include "sim/kernels/api.h"

_Static_assert(sizeof(vl_tensor_map) <= sizeof(CUtensorMap), "our map must fit");

enum { MOST_BOX_ELEMENTS = 256, MOST_ELEMENT_STRIDE = 8 };

typedef struct tensor {
    CUtensorMapDataType type;
    cuuint32_t rank;
    void *address;
    const cuuint64_t *sizes, *strides;
    const cuuint32_t *element_strides;
    CUtensorMapInterleave interleave;
} tensor;

/* 0 for the packed types, whose rules are their own. */
static unsigned element_bytes(CUtensorMapDataType type) {
    static const uint8_t sizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
    return type < VL_COUNT(sizes) ? sizes[type] : 0;
}

static CUresult encode(CUtensorMap *map, tensor of) {
    const unsigned alignment = of.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : 16;
    TRY(driver_state_now());
    REQUIRE(machine.compute_capability >= 90, NOT_SUPPORTED);
    REQUIRE(map && (uintptr_t)map % 64 == 0 && (uintptr_t)of.address % alignment == 0,
            INVALID_VALUE);
    REQUIRE(of.type <= CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B && of.sizes && of.element_strides &&
                (of.strides || of.rank == 1),
            INVALID_VALUE);
    REQUIRE(of.rank >= (of.interleave ? 3U : 1U) && of.rank <= VL_MOST_TENSOR_DIMENSIONS,
            INVALID_VALUE);
    for (unsigned i = 0; i < of.rank; i++) {
        REQUIRE(of.sizes[i] && of.sizes[i] <= (uint64_t)1 << 32, INVALID_VALUE);
        REQUIRE(of.element_strides[i] && of.element_strides[i] <= MOST_ELEMENT_STRIDE,
                INVALID_VALUE);
        REQUIRE(!i || (of.strides[i - 1] % alignment == 0 && of.strides[i - 1] >> 40 == 0),
                INVALID_VALUE);
    }
    memset(map, 0, sizeof *map);
    map->opaque[0] = (uintptr_t)of.address;
    return CUDA_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): the rest say how a kernel's copies run.

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *element_strides,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
    TRY(encode(map, (tensor){type, rank, address, sizes, strides, element_strides, interleave}));
    REQUIRE(box, INVALID_VALUE);
    for (unsigned i = 0; i < rank; i++)
        REQUIRE(box[i] && box[i] <= MOST_BOX_ELEMENTS, INVALID_VALUE);
    const unsigned row_bytes = interleave ? 0 : box[0] * element_bytes(type);
    REQUIRE(row_bytes % 16 == 0 && (!swizzle || row_bytes <= 16U << vl_min(swizzle, 3)),
            INVALID_VALUE);
    vl_tensor_map own = {(uintptr_t)address, .swizzle = (uint8_t)swizzle};
    bool is_plain = !interleave && !fill && type < CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ &&
                    (!swizzle || row_bytes == 16U << vl_min(swizzle, 3));
    for (unsigned i = 0; i < rank; i++) {
        own.sizes[i] = sizes[i];
        own.strides[i] = i ? strides[i - 1] : element_bytes(type);
        own.box[i] = (uint16_t)box[i];
        is_plain &= element_strides[i] == 1;
    }
    own.rank = is_plain ? (uint8_t)rank : 0;
    memcpy(map, &own, sizeof own);
    return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                 void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                 const int *lower_corner, const int *upper_corner,
                                 cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t *element_strides,
                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
    REQUIRE(rank >= 3 && lower_corner && upper_corner && channels <= MOST_BOX_ELEMENTS &&
                pixels <= 1024,
            INVALID_VALUE);
    return encode(map, (tensor){type, rank, address, sizes, strides, element_strides, interleave});
}
// NOLINTEND(misc-unused-parameters)

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address) {
    TRY(driver_state_now());
    REQUIRE(map && (uintptr_t)address % 16 == 0, INVALID_VALUE);
    map->opaque[0] = (uintptr_t)address;
    return CUDA_SUCCESS;
}
