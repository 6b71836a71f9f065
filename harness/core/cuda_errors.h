#ifndef VL_CUDA_ERRORS_H
#define VL_CUDA_ERRORS_H

#include <vramlab/status.h>

/* Such as "CUDA_ERROR_OUT_OF_MEMORY"; NULL for a code that the driver does not have. */
VL_API const char *vl_driver_error_name(int code);
/* Such as "cudaErrorMemoryAllocation"; NULL likewise. */
VL_API const char *vl_runtime_error_name(int code);

/* Takes a number, "oom", or a driver or runtime name in any case, with or without its prefix. */
vl_status vl_cuda_error_parse(const char *text, int *code, vl_error *error);

#endif
