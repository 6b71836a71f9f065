/* The few parts of NVML's documented ABI that we need. */
#ifndef VL_NVML_ABI_H
#define VL_NVML_ABI_H

#include <stdint.h>

typedef enum nvml_result {
    NVML_SUCCESS = 0,
    NVML_ERROR_UNINITIALIZED = 1,
    NVML_ERROR_INVALID_ARGUMENT = 2,
    NVML_ERROR_NOT_SUPPORTED = 3,
    NVML_ERROR_NOT_FOUND = 6,
    NVML_ERROR_INSUFFICIENT_SIZE = 7,
    NVML_ERROR_FUNCTION_NOT_FOUND = 13,
    NVML_ERROR_ARGUMENT_VERSION_MISMATCH = 25
} nvml_result;

typedef struct nvml_device *nvml_device;

typedef struct nvml_memory {
    uint64_t total, free, used;
} nvml_memory;

typedef struct nvml_memory_v2 {
    unsigned version;
    uint64_t total, reserved, free, used;
} nvml_memory_v2;

/* The first version of the call ends its rows before `gpu_instance`. */
typedef struct nvml_process {
    unsigned pid;
    uint64_t bytes;
    unsigned gpu_instance, compute_instance;
} nvml_process;

#define NVML_MEMORY_V2 ((unsigned)sizeof(nvml_memory_v2) | 2U << 24)

#endif
