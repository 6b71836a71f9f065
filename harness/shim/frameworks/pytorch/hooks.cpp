// Reports PyTorch's tensors to the core, and fails those that a rule picks. It is loaded into a
// process that has PyTorch already, and needs none of its headers.
//
// PyTorch's allocator stays in place. Requests are seen through the slot of `allocate` in its
// virtual table. Frees are seen through calls that it makes, since PyTorch compares a tensor's
// deleter with its own and would skip record_stream for any other.
extern "C" {
#include "base/elf_file.h"
#include "core/tensors.h"
}

#include <cstring>
#include <dlfcn.h>
#include <exception>
#include <link.h>
#include <string>
#include <sys/mman.h>
#include <typeinfo>
#include <unistd.h>

namespace {

// These have the layouts of c10's classes of the same names.
struct Device {
    int8_t type, index;
};
struct CUDAStream {
    Device device;
    int64_t id;
};
struct DataPtr {
    void *data;
    void (*deleter)(void *context);
    void *context;
    Device device;
};

constexpr int8_t CUDA_DEVICE = 1;
constexpr size_t ALLOCATE_SLOT = 2; // after c10::Allocator's two destructors
constexpr size_t MOST_SLOTS = 64;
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

// The page stays writable, since it may hold data that was.
template <typename Function> bool overwrite(void **slot, Function *ours) {
    const auto page = static_cast<uintptr_t>(getpagesize());
    void *start = reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(slot) & -page);
    if (mprotect(start, page, PROT_READ | PROT_WRITE) != 0) return false;
    *slot = reinterpret_cast<void *>(ours);
    return true;
}

class Library {
  public:
    explicit Library(const char *name) : handle(dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) {
        is_open = handle && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void *>(&map)) == 0 &&
                  vl_elf_open(&elf, map->l_name);
    }
    ~Library() {
        if (is_open) vl_elf_close(&elf);
    }
    Library(const Library &) = delete;
    Library &operator=(const Library &) = delete;

    template <typename Pointer> bool find(const char *name, Pointer *found) const {
        *found = is_open ? reinterpret_cast<Pointer>(dlsym(handle, name)) : nullptr;
        return *found;
    }

    // Sends the library's calls of another library's function to ours.
    template <typename Function>
    bool divert(const char *name, Function **real, Function *ours) const {
        vl_elf exported = elf;
        vl_elf_use_exported_symbols(&exported);
        for (const char *table : {".rela.plt", ".rela.dyn"}) {
            const Elf64_Shdr *section = vl_elf_section(&elf, table);
            if (!section) continue;
            const auto *rows = reinterpret_cast<const Elf64_Rela *>(elf.bytes + section->sh_offset);
            for (size_t i = 0; i < section->sh_size / sizeof *rows; i++) {
                const Elf64_Sym &symbol = exported.symbols[ELF64_R_SYM(rows[i].r_info)];
                if (std::strcmp(exported.names + symbol.st_name, name) == 0)
                    return find(name, real) &&
                           overwrite(reinterpret_cast<void **>(map->l_addr + rows[i].r_offset),
                                     ours);
            }
        }
        return false;
    }

    // The order of the later slots changes between releases, so a stripped library keeps its own.
    template <typename Function>
    void divert_method(void **slots, const std::string &name, Function **real,
                       Function *ours) const {
        const Elf64_Sym *symbol = vl_elf_find_function(&elf, name.c_str());
        if (!symbol) return;
        *real = reinterpret_cast<Function *>(map->l_addr + symbol->st_value);
        for (size_t i = 0; i < MOST_SLOTS; i++) {
            if (slots[i] == reinterpret_cast<void *>(*real) && overwrite(&slots[i], ours)) return;
        }
    }

  private:
    void *handle;
    link_map *map = nullptr;
    vl_elf elf{};
    bool is_open;
};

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
    return nullptr;
}
