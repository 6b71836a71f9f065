#include <vramlab/checked.h>

#include "support/cuda_calls.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIMIT_VARIABLE "C2H_DEVICE_MEMORY_LIMIT"
#define DEBUG_VARIABLE "C2H_DEBUG_CHECKED_ALLOC_FAILURES"

static struct {
    unsigned long long limit, debug;
    const char *malformed_variable;
} settings;

static unsigned long long read_variable(const char *name) {
    const char *text = getenv(name);
    if (!text) return 0;
    errno = 0;
    unsigned long long value = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || errno == ERANGE) settings.malformed_variable = name;
    return value;
}

static void read_settings(void) {
    settings.limit = read_variable(LIMIT_VARIABLE);
    settings.debug = read_variable(DEBUG_VARIABLE);
}

static vl_status load_settings(vl_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    if (!settings.malformed_variable) return VL_OK;
    return vl_report(error, VL_ERR_INVALID,
                     "%s must be decimal digits that fit 64 bits, with no unit",
                     settings.malformed_variable);
}

static double in_gib(size_t bytes) { return (double)bytes / (double)(1U << 30); }

/* One write, so that the reports of threads and processes never interleave. */
static void explain_refusal(size_t total, size_t free_bytes, size_t bytes) {
    char limit_line[64] = "", report[512];
    if (settings.limit)
        snprintf(limit_line, sizeof limit_line, "  " LIMIT_VARIABLE ": %llu\n", settings.limit);
    snprintf(report, sizeof report,
             "checked allocator: free device memory is insufficient\n%s"
             "  total: %.6g GiB\n  free: %.6g GiB\n  requested: %.6g GiB\n  padded: %.6g GiB\n",
             limit_line, in_gib(total), in_gib(free_bytes), in_gib(bytes),
             in_gib(bytes) + in_gib(VL_CHECKED_MARGIN));
    fputs(report, stderr);
}

/* `bytes` is SIZE_MAX where the caller's own sum overflowed. */
static vl_status check_room(size_t bytes, vl_error *error) {
    size_t free_bytes = 0, total = 0;
    cudaError_t native = cudaMemGetInfo(&free_bytes, &total);
    if (native != cudaSuccess) return vl_report_cuda(error, native, "cudaMemGetInfo");
    if (settings.limit && settings.limit < total) {
        size_t used = total - free_bytes;
        total = settings.limit;
        free_bytes = used < total ? total - used : 0;
    }
    if (bytes <= SIZE_MAX - VL_CHECKED_MARGIN && bytes + VL_CHECKED_MARGIN <= free_bytes)
        return VL_OK;
    if (settings.debug) explain_refusal(total, free_bytes, bytes);
    return vl_report(error, VL_ERR_OOM, "%zu bytes and a margin of %zu do not fit in the %zu free",
                     bytes, VL_CHECKED_MARGIN, free_bytes);
}

vl_status vl_checked_allocate(size_t count, size_t element_bytes, void **pointer, vl_error *error) {
    size_t bytes = 0;
    vl_status status = load_settings(error);
    if (status != VL_OK) return status;
    if (__builtin_mul_overflow(count, element_bytes, &bytes)) bytes = SIZE_MAX;
    if (bytes == 0) {
        *pointer = NULL;
        return VL_OK;
    }
    status = check_room(bytes, error);
    return status == VL_OK ? vl_cuda_malloc(bytes, pointer, error) : status;
}

vl_status vl_checked_deallocate(void *pointer, vl_error *error) {
    return vl_cuda_free(pointer, error);
}

static vl_status ask_if_integrated(int *integrated, vl_error *error) {
    int device = 0;
    const char *call = "cudaGetDevice";
    cudaError_t native = cudaGetDevice(&device);
    if (native == cudaSuccess) {
        call = "cudaDeviceGetAttribute";
        native = cudaDeviceGetAttribute(integrated, cudaDevAttrIntegrated, device);
    }
    if (vl_is_no_gpu(native)) {
        cudaGetLastError();
        return VL_OK;
    }
    return native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, call);
}

vl_status vl_checked_allocate_host(size_t bytes, size_t alignment, void **pointer,
                                   vl_error *error) {
    int integrated = 0;
    size_t with_overhead = 0;
    void *made = NULL;
    if (!alignment || alignment & (alignment - 1))
        return vl_report(error, VL_ERR_INVALID, "the alignment %zu is not a power of two",
                         alignment);
    vl_status status = load_settings(error);
    if (status == VL_OK && bytes) status = ask_if_integrated(&integrated, error);
    if (__builtin_add_overflow(bytes, alignment + sizeof(size_t), &with_overhead))
        with_overhead = SIZE_MAX;
    if (status == VL_OK && integrated) status = check_room(with_overhead, error);
    if (status != VL_OK) return status;
    if (alignment < sizeof made) alignment = sizeof made;
    if (bytes && (with_overhead > PTRDIFF_MAX || posix_memalign(&made, alignment, bytes) != 0))
        return vl_report(error, VL_ERR_OOM, "the host cannot give %zu bytes", bytes);
    *pointer = made;
    return VL_OK;
}

void vl_checked_deallocate_host(void *pointer) { free(pointer); }

static vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    vl_status status = load_settings(error);
    return status == VL_OK ? vl_create_stateless(config, self, error) : status;
}

static vl_status allocate_here(size_t bytes, void **pointer, vl_error *error) {
    return vl_checked_allocate(bytes, 1, pointer, error);
}

static vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    void *pointer = NULL;
    (void)self;
    if (request->kind != VL_MEMORY_HOST)
        return vl_allocate_on_device(allocate_here, request, block, error);
    vl_status status =
        vl_checked_allocate_host(request->bytes, request->alignment, &pointer, error);
    if (status == VL_OK) *block = (vl_block){.pointer = pointer, .bytes = request->bytes};
    return status;
}

static vl_status deallocate(void *self, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    (void)self;
    if (request->kind != VL_MEMORY_HOST) return vl_checked_deallocate(block->pointer, error);
    vl_checked_deallocate_host(block->pointer);
    return VL_OK;
}

const vl_allocator_ops *vl_checked_ops(void) {
    static const vl_allocator_ops ops = {.struct_size = sizeof ops,
                                         .abi_version = VL_ALLOCATOR_ABI_VERSION,
                                         .name = "checked",
                                         .create = create,
                                         .destroy = vl_destroy_stateless,
                                         .allocate = allocate,
                                         .deallocate = deallocate,
                                         .capabilities = VL_CAP_THREADS | VL_CAP_MULTI_DEVICE,
                                         .contract = "checked"};
    return &ops;
}
