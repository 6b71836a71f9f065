/* cuBLASLt's descriptors. A program may supply their storage, so each is no larger than the opaque
 * type of the oldest version, and has no header. */
#ifndef VL_CUBLASLT_DESCRIPTORS_H
#define VL_CUBLASLT_DESCRIPTORS_H

#include "sim/libraries/cublas/cublas.h"

typedef struct lt_layout {
    int32_t type, order, batch_count, batch_mode;
    int64_t rows, columns, leading, batch_stride, plane_offset;
} lt_layout;

typedef struct lt_matmul {
    int32_t compute_type, scale_type, pointer_mode, op_a, op_b, op_c, fill_mode, epilogue;
    int32_t multiprocessor_target, aux_type, bias_type;
    int32_t a_scale_mode, b_scale_mode, c_scale_mode, d_scale_mode, aux_scale_mode, out_scale_mode;
    int8_t fast_accumulation;
    void *bias, *aux, *a_scale, *b_scale, *c_scale, *d_scale, *d_maximum;
    void *aux_scale, *aux_maximum, *out_scale, *emulation;
    int64_t bias_stride, aux_leading, aux_stride, alpha_stride;
} lt_matmul;

typedef struct lt_transform {
    int32_t scale_type, pointer_mode, op_a, op_b;
} lt_transform;

typedef struct lt_preference {
    uint64_t workspace_bytes, implementations;
    uint32_t search_mode, reductions, alignment_a, alignment_b, alignment_c, alignment_d;
    float most_waves;
} lt_preference;

typedef struct lt_algorithm {
    int32_t id, tile, split, reduction, swizzling, option, stages;
    uint16_t inner_shape, cluster_shape;
    uint64_t workspace_bytes, unused[3];
} lt_algorithm;

typedef struct lt_heuristic {
    lt_algorithm algorithm;
    size_t workspace_bytes;
    int status;
    float waves;
    int unused[4];
} lt_heuristic;

#endif
