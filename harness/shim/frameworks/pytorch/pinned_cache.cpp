// Reports PyTorch's pinned tensors to the core. Unlike a device tensor's, their deleter is compared
// with nothing, so ours can stand before it.
#include "hooks.h"
#include "library.h"

extern "C" {
#include "core/pinned_cache.h"
#include "core/tensors.h"
}

#include <atomic>
#include <exception>

namespace {

constexpr size_t BEYOND_ANY_HOST = size_t{1} << 60;

DataPtr *(*real_allocate)(DataPtr *result, void *self, size_t bytes);
std::atomic<void (*)(void *context)> real_deleter;

void delete_pinned(void *context) {
    vl_pinned_cache_freed(reinterpret_cast<uintptr_t>(context));
    real_deleter.load()(context);
}

// The cache has no block of this size, so it asks CUDA, and raises the error that it always would.
[[noreturn]] void run_out(void *self) {
    DataPtr unused{};
    vl_tensor_starve(true);
    try {
        real_allocate(&unused, self, BEYOND_ANY_HOST);
    } catch (const std::exception &) {
        vl_tensor_starve(false);
        throw;
    }
    std::terminate();
}

DataPtr *allocate(DataPtr *result, void *self, size_t bytes) {
    if (!bytes) return real_allocate(result, self, bytes);
    if (!vl_pinned_cache_admit(bytes)) run_out(self);
    try {
        real_allocate(result, self, bytes);
    } catch (const std::exception &) {
        vl_pinned_cache_answered(0);
        throw;
    }
    real_deleter = result->deleter;
    result->deleter = delete_pinned;
    vl_pinned_cache_answered(reinterpret_cast<uintptr_t>(result->context));
    return result;
}

} // namespace

extern "C" VL_API void vl_follow_torch_pinned_tensors() {
    if (real_allocate) return;
    const Library library("libtorch_cuda.so");
    void ***(*allocator_of)(int8_t device_type) = nullptr; // before 2.8 it takes no argument
    if (!library.find("_ZN2at16getHostAllocatorEN3c1010DeviceTypeE", &allocator_of) &&
        !library.find("_ZN2at4cuda23getCachingHostAllocatorEv", &allocator_of))
        return;
    void ***allocator = allocator_of(CUDA_DEVICE);
    if (!allocator) return;
    void **slots = *allocator;
    real_allocate = reinterpret_cast<decltype(real_allocate)>(slots[ALLOCATE_SLOT]);
    overwrite(&slots[ALLOCATE_SLOT], allocate);
}
