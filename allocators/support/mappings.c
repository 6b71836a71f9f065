#include "mappings.h"

#include <cuda.h>
#include <pthread.h>

enum { MOST_PEERS = 64, DRIVER_INTERFACE = 12000 };

/* Found through the runtime, so that the library loads on a machine with no driver. */
// clang-format off
#define DRIVER_CALLS(X) \
    X(cuDeviceGetAttribute) X(cuDeviceTotalMem) X(cuMemGetAllocationGranularity) \
    X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemCreate) X(cuMemRelease) \
    X(cuMemMap) X(cuMemUnmap) X(cuMemSetAccess)
// clang-format on

typedef struct mapping {
    struct mapping *next; /* by address */
    CUdeviceptr start;
    size_t bytes;
    CUmemGenericAllocationHandle handle;
    bool mapped;
} mapping;

typedef struct address_range {
#define FIELD(name) __typeof__(name) *(name);
    DRIVER_CALLS(FIELD)
    vl_host_allocator host;
    CUmemAllocationProp properties;
    size_t granule;
    bool waits;

    pthread_mutex_t lock;
    CUdeviceptr start; /* 0 until the first request */
    size_t bytes, reader_count;
    CUmemAccessDesc readers[MOST_PEERS];
    mapping *mappings;
} address_range;

static vl_status checked(CUresult result, const char *call, vl_error *error) {
    if (result == CUDA_SUCCESS) return VL_OK;
    const bool full = result == CUDA_ERROR_OUT_OF_MEMORY;
    const vl_status status = vl_report(error, full ? VL_ERR_OOM : VL_ERR_BACKEND, "%s failed: %s",
                                       call, cudaGetErrorName((cudaError_t)result));
    error->native = (int)result;
    return status;
}

#define DRIVER(name, ...) checked(self->name(__VA_ARGS__), #name, error)

static vl_status find_call(const char *name, void *function, vl_error *error) {
    const cudaError_t native = cudaGetDriverEntryPointByVersion(
        name, (void **)function, DRIVER_INTERFACE, cudaEnableDefault, NULL);
    if (native != cudaSuccess) return vl_report_cuda(error, native, "cudaGetDriverEntryPoint");
    return *(void **)function ? VL_OK
                              : vl_report(error, VL_ERR_UNSUPPORTED, "the driver has no %s", name);
}

static vl_status probe(address_range *self, vl_error *error) {
    const int device = self->properties.location.id;
    int supported = 0;
#define FIND(name) VL_TRY(find_call(#name, (void *)&self->name, error));
    DRIVER_CALLS(FIND)
    VL_TRY(DRIVER(cuDeviceGetAttribute, &supported,
                  CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, device));
    if (!supported)
        return vl_report(error, VL_ERR_UNSUPPORTED, "device %d cannot map memory; use auto_growth",
                         device);
    return DRIVER(cuMemGetAllocationGranularity, &self->granule, &self->properties,
                  CU_MEM_ALLOC_GRANULARITY_MINIMUM);
}

static vl_status find_readers(address_range *self, vl_error *error) {
    const int device = self->properties.location.id;
    int count = 0;
    cudaError_t native = cudaGetDeviceCount(&count);
    self->reader_count = 0;
    for (int peer = 0; native == cudaSuccess && peer < count && self->reader_count < MOST_PEERS;
         peer++) {
        int reaches = peer == device;
        if (!reaches) native = cudaDeviceCanAccessPeer(&reaches, peer, device);
        if (reaches)
            self->readers[self->reader_count++] =
                (CUmemAccessDesc){{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = peer},
                                  CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    }
    return native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, "finding the peers");
}

static vl_status reserve(address_range *self, vl_error *error) {
    CUdeviceptr start = 0;
    size_t total = 0;
    VL_TRY(find_readers(self, error));
    VL_TRY(DRIVER(cuDeviceTotalMem, &total, self->properties.location.id));
    self->bytes = vl_rounded(vl_max(total, 1), self->granule);
    VL_TRY(DRIVER(cuMemAddressReserve, &start, self->bytes, 0, 0, 0));
    self->start = start;
    return VL_OK;
}

/* A mapping that CUDA will not unmap stays listed, so that its addresses are not used again. */
static vl_status undo(address_range *self, mapping **link, vl_error *error) {
    mapping *undone = *link;
    if (undone->mapped) VL_TRY(DRIVER(cuMemUnmap, undone->start, undone->bytes));
    const vl_status status = undone->handle ? DRIVER(cuMemRelease, undone->handle) : VL_OK;
    *link = undone->next;
    vl_free_record(self->host, undone);
    return status;
}

static vl_status back(address_range *self, mapping *made, vl_error *error) {
    CUmemGenericAllocationHandle handle = 0;
    VL_TRY(DRIVER(cuMemCreate, &handle, made->bytes, &self->properties, 0));
    made->handle = handle;
    VL_TRY(DRIVER(cuMemMap, made->start, made->bytes, 0, made->handle, 0));
    made->mapped = true;
    return DRIVER(cuMemSetAccess, made->start, made->bytes, self->readers, self->reader_count);
}

static vl_status extend(address_range *self, size_t bytes, vl_block *block, vl_error *error) {
    if (!self->start) VL_TRY(reserve(self, error));
    CUdeviceptr start = self->start;
    mapping **link = &self->mappings;
    for (; *link && (*link)->start - start < bytes; link = &(*link)->next)
        start = (*link)->start + (*link)->bytes;
    if (bytes > self->start + self->bytes - start)
        return vl_report(error, VL_ERR_OOM,
                         "out of memory on device %d: its range of %zu bytes has no gap of %zu",
                         self->properties.location.id, self->bytes, bytes);
    mapping *made = vl_new_record(self->host, sizeof *made, error);
    if (!made) return VL_ERR_OOM;
    *made = (mapping){.next = *link, .start = start, .bytes = bytes};
    *link = made;
    const vl_status status = back(self, made, error);
    if (status == VL_OK)
        *block = (vl_block){.pointer = (void *)start, .bytes = bytes};
    else
        undo(self, link, vl_ignored_error());
    return status;
}

static vl_status allocate(void *range, const vl_request *request, vl_block *block,
                          vl_error *error) {
    address_range *self = range;
    pthread_mutex_lock(&self->lock);
    const vl_status status = extend(self, vl_rounded(request->bytes, self->granule), block, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static vl_status wait_for_device(int device, vl_error *error) {
    vl_visit visit;
    VL_TRY(vl_begin_visit(device, &visit, error));
    const cudaError_t native = vl_wait_for_device();
    const vl_status status =
        native == cudaSuccess ? VL_OK : vl_report_cuda(error, native, "waiting for the device");
    vl_end_visit(&visit);
    return status;
}

static vl_status deallocate(void *range, const vl_request *request, const vl_block *block,
                            vl_error *error) {
    address_range *self = range;
    vl_status status = self->waits ? wait_for_device(request->device, error) : VL_OK;
    pthread_mutex_lock(&self->lock);
    mapping **link = &self->mappings;
    while (*link && (*link)->start != (uintptr_t)block->pointer) link = &(*link)->next;
    if (status == VL_OK && *link) status = undo(self, link, error);
    pthread_mutex_unlock(&self->lock);
    /* CUDA has shut down, and taken the memory with it. */
    return status != VL_OK && error->native == CUDA_ERROR_DEINITIALIZED ? VL_OK : status;
}

static void destroy(void *range) {
    address_range *self = range;
    vl_error *error = vl_ignored_error();
    if (self->mappings) wait_for_device(self->properties.location.id, error);
    for (mapping *first = NULL; (first = self->mappings);) {
        if (first->mapped) DRIVER(cuMemUnmap, first->start, first->bytes);
        first->mapped = false;
        undo(self, &self->mappings, error);
    }
    if (self->start) DRIVER(cuMemAddressFree, self->start, self->bytes);
    pthread_mutex_destroy(&self->lock);
    vl_free_record(self->host, self);
}

vl_status vl_use_mappings(vl_base *base, bool waits, vl_error *error) {
    static const vl_allocator_ops ops = {VL_TABLE_HEAD, .destroy = destroy, .allocate = allocate,
                                         .deallocate = deallocate, .capabilities = VL_CAP_THREADS};
    address_range probed = {
        .host = base->setup.host,
        .properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                       .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = base->setup.device}},
        .waits = waits,
        .lock = PTHREAD_MUTEX_INITIALIZER};
    VL_TRY(probe(&probed, error));
    address_range *self = vl_new_record(probed.host, sizeof *self, error);
    if (!self) return VL_ERR_OOM;
    *self = probed;
    base->meter.source = (vl_allocator){&ops, self};
    base->meter.granule = base->setup.granule = self->granule;
    base->setup.source_waits = waits;

    return VL_OK;
}
