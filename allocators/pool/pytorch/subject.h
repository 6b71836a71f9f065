// The subject `torch-pool`: an ops table over the calls that PyTorch makes of its allocator, so
// that `check`, `replay` and the benchmarks meet the pool as PyTorch does. It ends allocator.cpp,
// since a second file would read PyTorch's headers again.
#include <vramlab/subject.h>

#include <c10/cuda/CUDAFunctions.h>

#include <cstdio>
#include <dlfcn.h>

// libc10_cuda.so exports this for libtorch_cuda.so, and no header declares it.
namespace c10::cuda::_internal {
void setHasPrimaryContext(bool (*test)(DeviceIndex));
}

namespace vramlab::subject {

constexpr size_t ROUNDING = 512;

template <typename Call> vl_status catching(vl_error *error, Call call) {
    vl_status status = VL_ERR_BACKEND;
    const char *message = failure_of([&] {
        try {
            call();
        } catch (const c10::OutOfMemoryError &) {
            status = VL_ERR_OOM;
            throw;
        }
    });
    if (!message) return VL_OK;
    vl_binding_failure(error); // for CUDA's own code
    std::snprintf(error->message, sizeof error->message, "%s", message);
    return status;
}

// libc10_cuda.so leaves this to libtorch_cuda.so, which takes seconds to load.
bool has_primary_context(DeviceIndex ordinal) {
    static const auto get_state = reinterpret_cast<int (*)(int, unsigned *, int *)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState"));
    unsigned flags = 0;
    int active = 0;
    return get_state(ordinal, &flags, &active) == 0 && active;
}

void start() {
    if (device_count) return;
    install("");
    c10::cuda::_internal::setHasPrimaryContext(has_primary_context);
    get()->init(c10::cuda::device_count());
}

vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    if (config->options && config->options[0]) {
        std::snprintf(error->message, sizeof error->message, "torch-pool takes no --option");
        return VL_ERR_INVALID;
    }
    return catching(error, [&] {
        start();
        for (DeviceIndex device = 0; device < device_count; device++) {
            vl_binding_set_limit(device, config->limit_bytes ? config->limit_bytes : UINT64_MAX);
            get()->resetPeakStats(device);
        }
        *self = get();
    });
}

vl_status release(void * /*self*/, uint64_t *released_bytes, vl_error *error) {
    *released_bytes = 0;
    return catching(error, [] { get()->emptyCache(); });
}

void destroy(void *self) { // it lasts as long as the process
    uint64_t released_bytes = 0;
    vl_error ignored;
    release(self, &released_bytes, &ignored);
}

vl_status allocate(void * /*self*/, const vl_request *request, vl_block *block, vl_error *error) {
    return catching(error, [&] {
        auto *stream = static_cast<cudaStream_t>(request->stream);
        *block = {get()->raw_alloc_with_stream(request->bytes, stream),
                  (request->bytes + ROUNDING - 1) / ROUNDING * ROUNDING, 0};
    });
}

vl_status deallocate(void * /*self*/, const vl_request * /*request*/, const vl_block *block,
                     vl_error *error) {
    return catching(error, [&] { get()->raw_delete(block->pointer); });
}

vl_status record(void * /*self*/, const vl_request *request, const vl_block *block, void *user,
                 vl_error *error) {
    const c10::Device where = cuda_device(request->device);
    return catching(error, [&] {
        get()->recordStream(
            {block->pointer, nullptr, get()->raw_deleter(), where},
            c10::cuda::getStreamFromExternal(static_cast<cudaStream_t>(user), where.index()));
    });
}

vl_status stats(void * /*self*/, int device, vl_allocator_stats *now) {
    if (device < 0 || device >= device_count) return VL_ERR_NOT_FOUND;
    const DeviceStats read = get()->getDeviceStats(static_cast<DeviceIndex>(device));
    const auto &allocated = read.allocated_bytes[0], &reserved = read.reserved_bytes[0];
    *now = {uint64_t(allocated.current), uint64_t(reserved.current), uint64_t(allocated.peak),
            uint64_t(reserved.peak)};
    return VL_OK;
}

vl_status reset_peaks(void * /*self*/, int device) {
    if (device < 0 || device >= device_count) return VL_ERR_NOT_FOUND;
    get()->resetPeakStats(static_cast<DeviceIndex>(device));
    return VL_OK;
}

} // namespace vramlab::subject

// As for PyTorch's own allocator, a handle always means one stream, and a graph has a private pool.
const char *vramlab_allocator_declarations() {
    return "process_wide, current_device, uncounted_release, excludes=destroyed_stream";
}

const vl_allocator_ops *vramlab_allocator_ops() {
    using namespace vramlab::subject;
    static const vl_allocator_ops ops = [] {
        vl_allocator_ops made{
            sizeof made, VL_ALLOCATOR_ABI_VERSION, "torch-pool", create, destroy, allocate,
            deallocate};
        made.capabilities = VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STATS | VL_CAP_LIMIT |
                            VL_CAP_STREAMS | VL_CAP_RECORD | VL_CAP_RECORD_LATE | VL_CAP_THREADS |
                            VL_CAP_MULTI_DEVICE;
        made.base_alignment = ROUNDING;
        made.growth_step = size_t{32} << 20;
        made.release = release;
        made.record = record;
        made.stats = stats;
        made.reset_peaks = reset_peaks;
        return made;
    }();
    return &ops;
}
