// PyTorch's allocator, from an installed wheel, with no Python and no PyTorch header. Its functions
// are virtual, and their order changes between releases, so they are found by name.
//
// Its two options, in this order: the path of libc10_cuda.so, and PYTORCH_CUDA_ALLOC_CONF's value.
extern "C" {
#include "base/elf_file.h"
}
#include <vramlab/allocator.h>
#include <vramlab/subject.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <exception>
#include <link.h>
#include <memory>
#include <string>
#include <typeinfo>

namespace {

// These are laid out as c10's Device, CUDAStream and DataPtr are.
struct device {
    int8_t type, index;
};
struct stream {
    device where;
    int64_t id;
};
using deleter = void (*)(void *);
struct data_pointer {
    void *data;
    std::unique_ptr<void, deleter> context;
    device where;
};

struct {
    void *library, *allocator;
    std::string problem;
    void *(*raw_alloc)(void *self, size_t bytes, void *stream);
    void (*raw_delete)(void *self, void *pointer);
    deleter (*raw_deleter)(const void *self);
    void (*empty_cache)(void *self, uint64_t pool_high, uint64_t pool_low);
    void (*record_stream)(void *self, const data_pointer &block, stream user);
    stream (*external_stream)(void *handle, int8_t device);
} torch;

vl_status report(vl_error *error, vl_status status, const char *message) {
    const int first_line = static_cast<int>(std::strcspn(message, "\n"));
    std::snprintf(error->message, sizeof error->message, "%.*s", first_line, message);
    return status;
}

// By the start of its name, since the parameters of some have changed.
template <typename Function>
bool find(const vl_elf &elf, uintptr_t base, const std::string &start, Function *function) {
    for (size_t i = 0; i < elf.symbol_count; i++) {
        const char *name = vl_elf_function_name(&elf, &elf.symbols[i]);
        if (!name || std::strncmp(name, start.c_str(), start.size()) != 0 || std::strchr(name, '.'))
            continue;
        *function = reinterpret_cast<Function>(base + elf.symbols[i].st_value);
        return true;
    }
    return false;
}

// libc10_cuda.so leaves this to libtorch_cuda.so, which takes seconds to load.
bool has_primary_context(int8_t ordinal) {
    static const auto get_state = reinterpret_cast<int (*)(int, unsigned *, int *)>(
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState"));
    unsigned flags = 0;
    int active = 0;
    return get_state(ordinal, &flags, &active) == 0 && active;
}

bool start(bool is_async) {
    const std::string of = std::string("3c104cuda20CUDACachingAllocator") +
                           (is_async ? "15CudaMallocAsync24CudaMallocAsyncAllocator"
                                     : "6Native22NativeCachingAllocator");
    void *current = dlsym(torch.library, "_ZN3c104cuda20CUDACachingAllocator9allocatorE");
    void (*init)(void *self, int device_count) = nullptr;
    int8_t (*device_count)() = nullptr;
    void (*set_context_test)(bool (*)(int8_t)) = nullptr;
    void (*init_peer_access)(int64_t device_count) = nullptr;
    link_map *map = nullptr;
    vl_elf elf;
    if (!current || dlinfo(torch.library, RTLD_DI_LINKMAP, static_cast<void *>(&map)) != 0 ||
        !vl_elf_open(&elf, map->l_name))
        return false;
    const auto has = [&](const std::string &name, auto *function) {
        return find(elf, map->l_addr, name, function);
    };
    const bool found =
        has("_ZN" + of + "4initEi", &init) &&
        has("_ZN" + of + "21raw_alloc_with_streamEmP11CUstream_st", &torch.raw_alloc) &&
        has("_ZN" + of + "10raw_deleteEPv", &torch.raw_delete) &&
        has("_ZNK" + of + "11raw_deleterEv", &torch.raw_deleter) &&
        has("_ZN" + of + "10emptyCacheE", &torch.empty_cache) &&
        has("_ZN" + of + "12recordStreamERKNS_7DataPtrENS0_10CUDAStreamE", &torch.record_stream) &&
        has("_ZN3c104cuda21getStreamFromExternalE", &torch.external_stream) &&
        has("_ZN3c104cuda9_internal20setHasPrimaryContextE", &set_context_test) &&
        has("_ZN3c104cuda12device_countEv", &device_count);
    has("_ZN3c104cuda6detail21init_p2p_access_cacheE", &init_peer_access); // older ones lack it
    vl_elf_close(&elf);
    if (!found) return false;
    torch.allocator = *static_cast<void **>(current);
    set_context_test(has_primary_context);
    init(torch.allocator, device_count());
    if (init_peer_access) init_peer_access(device_count());
    return true;
}

bool takes(const char *const *options) {
    return options && options[0] && options[1] && !options[2];
}

void load(const char *const *options) {
    if (torch.library || !takes(options)) return;
    unsetenv("PYTORCH_ALLOC_CONF");
    unsetenv("PYTORCH_NO_CUDA_MEMORY_CACHING");
    setenv("PYTORCH_CUDA_ALLOC_CONF", options[1], 1);
    torch.library = dlopen(options[0], RTLD_NOW | RTLD_LOCAL);
    if (!torch.library)
        torch.problem = dlerror();
    else if (!start(std::strstr(options[1], "backend:cudaMallocAsync")))
        torch.problem = "this PyTorch's libc10_cuda.so is stripped, or of a release that names its "
                        "allocator otherwise; the wheel of 2.11 is known to work";
}

// A message has the runtime's text for the error.
int native_error_in(const char *message) {
    const auto text_of =
        reinterpret_cast<const char *(*)(int)>(dlsym(torch.library, "cudaGetErrorString"));
    for (int code = 1; text_of && code < 1000; code++) {
        if (std::strstr(message, text_of(code))) return code;
    }
    return 0;
}

template <typename Call> vl_status catching(vl_error *error, Call call) {
    try {
        call();
        return VL_OK;
    } catch (const std::exception &exception) {
        error->native = native_error_in(exception.what());
        const bool full = std::strstr(typeid(exception).name(), "OutOfMemory");
        return report(error, full ? VL_ERR_OOM : VL_ERR_BACKEND, exception.what());
    }
}

vl_status create(const vl_allocator_config *config, void **self, vl_error *error) {
    if (!takes(config->options))
        return report(error, VL_ERR_INVALID, "PyTorch's allocator takes no --option");
    load(config->options);
    *self = torch.allocator;
    return *self ? VL_OK : report(error, VL_ERR_UNSUPPORTED, torch.problem.c_str());
}

vl_status release(void *self, uint64_t *released_bytes, vl_error *error) {
    *released_bytes = 0;
    return catching(error, [&] { torch.empty_cache(self, 0, 0); });
}

void destroy(void *self) { // it is PyTorch's, and lasts as long as the process
    uint64_t released_bytes = 0;
    vl_error ignored;
    release(self, &released_bytes, &ignored);
}

vl_status allocate(void *self, const vl_request *request, vl_block *block, vl_error *error) {
    return catching(error, [&] {
        *block = {torch.raw_alloc(self, request->bytes, request->stream), request->bytes, 0};
    });
}

vl_status deallocate(void *self, const vl_request * /*request*/, const vl_block *block,
                     vl_error *error) {
    return catching(error, [&] { torch.raw_delete(self, block->pointer); });
}

vl_status record(void *self, const vl_request *request, const vl_block *block, void *user,
                 vl_error *error) {
    const device where = {1 /* CUDA */, static_cast<int8_t>(request->device)};
    data_pointer lent = {block->pointer, {block->pointer, torch.raw_deleter(self)}, where};
    const vl_status status = catching(
        error, [&] { torch.record_stream(self, lent, torch.external_stream(user, where.index)); });
    std::ignore = lent.context.release();
    return status;
}

} // namespace

void *vramlab_allocator_library(const char *const *options) {
    load(options);
    return torch.library;
}

// Keeping an external stream alive is its user's job. Its docs promise nothing of
// cudaStreamPerThread. Graphs need a pool that only they can name.
const char *vramlab_allocator_declarations() {
    return "process_wide, current_device, uncounted_release, "
           "excludes=destroyed_stream, excludes=per_thread_stream";
}

const vl_allocator_ops *vramlab_allocator_ops() {
    static const vl_allocator_ops ops = [] {
        vl_allocator_ops made{};
        made.struct_size = sizeof made;
        made.abi_version = VL_ALLOCATOR_ABI_VERSION;
        made.name = "torch";
        made.create = create;
        made.destroy = destroy;
        made.allocate = allocate;
        made.deallocate = deallocate;
        made.release = release;
        made.record = record;
        made.capabilities = VL_CAP_CACHE | VL_CAP_RELEASE | VL_CAP_STREAMS | VL_CAP_RECORD |
                            VL_CAP_RECORD_LATE | VL_CAP_THREADS | VL_CAP_MULTI_DEVICE;
        made.growth_step = size_t{32} << 20;
        return made;
    }();
    return &ops;
}
