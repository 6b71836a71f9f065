// Reports PyTorch's tensors to the core, and fails those that a rule picks. It is loaded into a
// process that has PyTorch already, and needs none of its headers.
//
// PyTorch's allocator stays in place. Requests are seen through the slot of `allocate` in its
// virtual table. Frees are seen through calls that it makes, since PyTorch compares a tensor's
// deleter with its own and would skip record_stream for any other.
#include "hooks.h"
#include "library.h"

extern "C" {
#include "core/tensors.h"
}

#include <cstring>
#include <dlfcn.h>
#include <exception>
#include <string>
#include <typeinfo>

namespace {

constexpr size_t BEYOND_ANY_CARD = size_t{1} << 61;
void *const PER_THREAD_STREAM = reinterpret_cast<void *>(2); // cudaStreamPerThread

struct {
    CUDAStream (*current_stream)(int8_t device);
    void (*set_current_stream)(CUDAStream stream);
    CUDAStream (*wrap_stream)(void *stream, int8_t device);
    void *(*stream_handle)(const CUDAStream *stream);
    DataPtr *(*allocate)(DataPtr *result, void *self, size_t bytes);
    void *(*raw_alloc)(void *self, size_t bytes);
    void *(*raw_alloc_with_stream)(void *self, size_t bytes, void *stream);
    void (*report_usage)(void *address, int64_t change, size_t in_use, size_t reserved, Device on);
    int (*free)(void *address);
    int (*free_async)(void *address, void *stream);
    void (*pool_runs_out)(size_t bytes); // only where vramlab's pool is the allocator
} torch;

// An out-of-memory observer may allocate.
thread_local bool is_inside;

class Inside {
  public:
    Inside() { is_inside = true; }
    ~Inside() { is_inside = false; }
    Inside(const Inside &) = delete;
    Inside &operator=(const Inside &) = delete;
};

// The cache is kept by stream, so on one that PyTorch never uses every request goes to CUDA.
class Starvation {
  public:
    explicit Starvation(CUDAStream current) : before(current) {
        torch.set_current_stream(torch.wrap_stream(PER_THREAD_STREAM, current.device.index));
        vl_tensor_starve(true);
    }
    ~Starvation() {
        vl_tensor_starve(false);
        torch.set_current_stream(before);
    }
    Starvation(const Starvation &) = delete;
    Starvation &operator=(const Starvation &) = delete;

  private:
    CUDAStream before;
};

// The allocator runs out in earnest, so its error, counters, history and observers are the real
// ones.
[[noreturn]] void run_out(void *self, size_t bytes, CUDAStream current) {
    const Starvation starvation(current);
    if (torch.pool_runs_out) torch.pool_runs_out(bytes);
    DataPtr served{};
    torch.allocate(&served, self, bytes);
    // The program does use that stream, and had a block cached on it.
    if (served.context) served.deleter(served.context);
    torch.allocate(&served, self, BEYOND_ANY_CARD);
    std::terminate();
}

// `stream` is null for the current one.
template <typename Ask> void *serve(void *self, size_t bytes, void *const *stream, Ask ask) {
    if (!bytes || is_inside) return ask();
    before_request();
    const Inside inside;
    const CUDAStream current = torch.current_stream(-1);
    void *handle = stream ? *stream : torch.stream_handle(&current);
    if (!vl_tensor_admit(bytes, current.device.index, reinterpret_cast<uintptr_t>(handle)))
        run_out(self, bytes, current);
    try {
        void *address = ask();
        vl_tensor_granted(reinterpret_cast<uintptr_t>(address));
        return address;
    } catch (const std::exception &error) {
        if (std::strstr(typeid(error).name(), "OutOfMemory"))
            vl_tensor_ran_out();
        else
            vl_tensor_abandoned();
        throw;
    }
}

DataPtr *allocate(DataPtr *result, void *self, size_t bytes) {
    serve(self, bytes, nullptr, [&] {
        torch.allocate(result, self, bytes);
        return result->data;
    });
    return result;
}

void *raw_alloc(void *self, size_t bytes) {
    return serve(self, bytes, nullptr, [&] { return torch.raw_alloc(self, bytes); });
}

void *raw_alloc_with_stream(void *self, size_t bytes, void *stream) {
    return serve(self, bytes, &stream,
                 [&] { return torch.raw_alloc_with_stream(self, bytes, stream); });
}

void report_usage(void *address, int64_t change, size_t in_use, size_t reserved, Device on) {
    if (change < 0 && on.type == CUDA_DEVICE) vl_tensor_freed(reinterpret_cast<uintptr_t>(address));
    torch.report_usage(address, change, in_use, reserved, on);
}

int free_uncached(void *address) {
    vl_tensor_freed(reinterpret_cast<uintptr_t>(address));
    return torch.free(address);
}

int free_async(void *address, void *stream) {
    vl_tensor_freed(reinterpret_cast<uintptr_t>(address));
    return torch.free_async(address, stream);
}

// The pool takes memory from any stream, so it cannot be starved, and it says what it frees.
bool follow_pool(const Library &library) {
    void (*watch_frees)(void (*watcher)(uint64_t address)) = nullptr;
    if (!library.find("vl_torch_pool_watch_frees", &watch_frees)) return false;
    watch_frees(vl_tensor_freed);
    return library.find("vl_torch_pool_run_out", &torch.pool_runs_out);
}

} // namespace

// Returns why tensors cannot be followed, or null.
extern "C" VL_API const char *vl_follow_torch_tensors() {
    if (torch.allocate) return nullptr;
    const Library library("libc10_cuda.so");
    void ***const *current = nullptr;
    if (!library.find("_ZN3c104cuda20CUDACachingAllocator9allocatorE", &current) ||
        !library.find("_ZN3c104cuda20getCurrentCUDAStreamEa", &torch.current_stream) ||
        !library.find("_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE",
                      &torch.set_current_stream) ||
        !library.find("_ZN3c104cuda21getStreamFromExternalEP11CUstream_sta", &torch.wrap_stream) ||
        !library.find("_ZNK3c104cuda10CUDAStream6streamEv", &torch.stream_handle))
        return "this release lays its allocator out otherwise; 2.11 is known to work";

    void **slots = **current;
    const std::string type = static_cast<const std::type_info *>(slots[-1])->name();
    Dl_info of_allocator{};
    dladdr(slots[ALLOCATE_SLOT], &of_allocator);
    const Library owner(of_allocator.dli_fname);
    if (!follow_pool(owner) && type.find("NativeCachingAllocator") == std::string::npos &&
        type.find("CudaMallocAsyncAllocator") == std::string::npos)
        return "the program has plugged in an allocator of its own";
    if (!library.divert("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE",
                        &torch.report_usage, report_usage) ||
        !library.divert("cudaFree", &torch.free, free_uncached) ||
        !library.divert("cudaFreeAsync", &torch.free_async, free_async))
        return "this build's frees cannot be seen; the wheel of 2.11 is known to work";

    torch.allocate = reinterpret_cast<decltype(torch.allocate)>(slots[ALLOCATE_SLOT]);
    if (!overwrite(&slots[ALLOCATE_SLOT], allocate)) return "its allocator is write-protected";
    const std::string scope = "_Z" + type.substr(0, type.size() - 1); // the type's name ends in E
    owner.divert_method(slots, scope + "9raw_allocEm", &torch.raw_alloc, raw_alloc);
    owner.divert_method(slots, scope + "21raw_alloc_with_streamEmP11CUstream_st",
                        &torch.raw_alloc_with_stream, raw_alloc_with_stream);
    follow_autograd();
    return nullptr;
}
