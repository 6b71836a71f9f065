// The pool as PyTorch's CUDA allocator. It is built at first use, against the user's PyTorch.
//
// PyTorch's own allocator stays behind it, and serves what rests on its layout or on cudaMalloc:
// the private pools of graphs and of MemPool, memory that other processes open, and all requests
// while caching is off.
#include "history.h"
#include "statistics.h"

#include <c10/core/StorageImpl.h>
#include <c10/core/impl/GPUTrace.h>
#include <c10/cuda/CUDAAllocatorConfig.h>
#include <c10/cuda/CUDAGuard.h>

#include <map>

// A warm call is compiled as one function, without the paths that it seldom takes.
#define WARM __attribute__((flatten))
#define COLD __attribute__((noinline, cold))

namespace vramlab {

using c10::DataPtr;
using c10::DeviceIndex;
using c10::MempoolId_t;
using c10::CachingAllocator::format_size;
using Filter = std::function<bool(cudaStream_t)>;

constexpr const char *NAME = "vramlab";
constexpr size_t EXABYTE = size_t{1} << 60;

int device_count;
void (*free_watcher)(uint64_t address);

void check(vl_status status) {
    vl_error error;
    if (status != VL_OK) vl_binding_failure(&error);
    TORCH_CHECK(status == VL_OK, "vramlab's pool: ", error.message);
}

c10::Device cuda_device(int index) {
    return {c10::DeviceType::CUDA, static_cast<DeviceIndex>(index)};
}

OVERRIDING_LAYER(Snapshots, snapshot,
                 History::get().complete(native->snapshot(arguments...), device_count,
                                         arguments...))
OVERRIDING_LAYER(Recording, recordHistory,
                 (native->recordHistory(arguments...), History::get().configure(arguments...)))

class PoolAllocator final : public Stack<Forwarder, Snapshots, Recording> {
  public:
    static inline PoolAllocator *self; // never destroyed, as tensors outlive statics

    PoolAllocator() {
        const bool was_enabled = native->isEnabled();
        native->enable(false);
        uncached_deleter = native->raw_deleter();
        native->enable(true);
        native_deleter = native->raw_deleter(); // the same under PYTORCH_NO_CUDA_MEMORY_CACHING
        enable(was_enabled);
    }

    std::string name() override { return NAME; }
    bool initialized() override { return native->initialized(); }

    void init(int count) override {
        TORCH_CHECK(count <= VL_BINDING_DEVICES, "vramlab's pool serves at most 64 devices");
        const bool is_first = !initialized();
        native->init(count);
        device_count = std::max(device_count, count);
        if (!is_first) return;
        native->attachAllocatorTraceTracker([](auto &entry) { History::get().add_native(entry); });
#ifdef HAS_per_process_memory_fraction
        for (DeviceIndex device = 0; device < count; device++)
            limit_to(CUDAAllocatorConfig::per_process_memory_fraction(), device);
#endif
    }

    void enable(bool value) override {
        native->enable(value);
        caching = native->raw_deleter() != uncached_deleter;
    }

    // Requests.

    WARM DataPtr allocate(size_t bytes) override {
        TORCH_CHECK_WITH(OutOfMemoryError, bytes < EXABYTE,
                         "CUDA out of memory. Tried to allocate more than 1EB memory.");
        if (!caching) return native->allocate(bytes);
        const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
        void *address = bytes ? take(bytes, stream) : nullptr;
        return {address, address, give, stream.device()};
    }

    void *raw_alloc(size_t bytes) override {
        if (!caching || !bytes) return native->raw_alloc(bytes);
        return take(bytes, c10::cuda::getCurrentCUDAStream());
    }

    WARM void *raw_alloc_with_stream(size_t bytes, cudaStream_t stream) override {
        if (!caching || !bytes) return native->raw_alloc_with_stream(bytes, stream);
        DeviceIndex device = 0;
        if (device_count > 1) C10_CUDA_CHECK(c10::cuda::GetDevice(&device));
        return take(bytes, device, stream, false);
    }

    c10::DeleterFnPtr raw_deleter() const override { return caching ? give : uncached_deleter; }

    WARM void raw_delete(void *address) override {
        if (give_to_pool(address)) return;
        native->raw_delete(address);
        catch_up();
    }

    void recordStream(const DataPtr &block, c10::cuda::CUDAStream stream) override {
        if (block.get_deleter() != give) return native->recordStream(block, stream);
        if (!block.get() || vl_binding_record(block.get(), stream.stream())) return;
        native->recordStream({block.get(), nullptr, native_deleter, block.device()}, stream);
    }

    void emptyCache(MempoolId_t only = {0, 0}) override {
        native->emptyCache(only);
        catch_up();
        if (only == MempoolId_t{0, 0}) check(release(-1));
    }

    void *getBaseAllocation(void *address, size_t *bytes) override {
        vl_binding_range block;
        if (!vl_binding_find(address, &block)) return native->getBaseAllocation(address, bytes);
        if (bytes) *bytes = block.bytes;
        return address;
    }

    void cacheInfo(DeviceIndex device, size_t *largest) override {
        native->cacheInfo(device, largest);
        const auto visit = [](void *most, const vl_binding_range *range) {
            size_t &bytes = *static_cast<size_t *>(most);
            if (range && range->state == VL_RANGE_FREE) bytes = std::max(bytes, range->bytes);
        };
        vl_binding_walk(device, visit, largest);
    }

    // Limits and statistics.

    double getMemoryFraction(DeviceIndex device) override { return state_of(device).fraction; }

    void setMemoryFraction(double fraction, DeviceIndex device) override {
        native->setMemoryFraction(fraction, device); // which checks both
        limit_to(fraction, device);
    }

    DeviceStats getDeviceStats(DeviceIndex device) override {
        return state_of(device).statistics.read(device);
    }
    void resetPeakStats(DeviceIndex device) override {
        state_of(device).statistics.reset_peaks(device);
    }
    void resetAccumulatedStats(DeviceIndex device) override {
        state_of(device).statistics.reset_sums(device);
    }

    void attachOutOfMemoryObserver(OutOfMemoryObserver observer) override {
        const std::lock_guard<std::mutex> guard(lock);
        observers.push_back(std::move(observer));
    }

    [[noreturn]] void run_out(size_t bytes, DeviceIndex device, cudaStream_t stream) {
        size_t free = 0, total = 0;
        C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
        const History::Call call(RecordContext::STATE);
        History::get().add(TraceEntry::OOM, {free, 0, 0, 0, stream, device, false, {}}, bytes);
        state_of(device).statistics.times_run_out++;
        const DeviceStats now = getDeviceStats(device);
        const int64_t allocated = now.allocated_bytes[0].current;
        const int64_t reserved = now.reserved_bytes[0].current;
        const uint64_t limit = vl_binding_limit(device);
        c10::reportOutOfMemoryToProfiler(static_cast<int64_t>(bytes), allocated, reserved,
                                         cuda_device(device));
        std::unique_lock<std::mutex> guard(lock);
        const std::vector<OutOfMemoryObserver> told = observers; // which may allocate
        guard.unlock();
        for (const auto &observer : told) observer(device, bytes, std::min(limit, total), free);
        // Programs and tools read these words, so they are PyTorch's as far as they apply.
        C10_THROW_ERROR(
            OutOfMemoryError,
            c10::str("CUDA out of memory. Tried to allocate ", format_size(bytes), ". GPU ",
                     int{device}, " has a total capacity of ", format_size(total), " of which ",
                     format_size(free), " is free. ",
                     limit < total ? format_size(limit) + " allowed; " : "",
                     "Of the allocated memory ", format_size(allocated),
                     " is allocated by PyTorch, and ", format_size(reserved - allocated),
                     " is reserved by PyTorch but unallocated. The allocator is vramlab's pool."));
    }

    // History.

    void attachAllocatorTraceTracker(AllocatorTraceTracker tracker) override {
        History::get().attach(std::move(tracker));
    }
    void pushCompileContext(std::string &context) override {
        native->pushCompileContext(context);
        History::compile_contexts.push_back(context);
    }
    void popCompileContext() override {
        native->popCompileContext();
        if (!History::compile_contexts.empty()) History::compile_contexts.pop_back();
    }
#ifdef HAS_getContextForPointer
    Context getContextForPointer(const void *address) override {
        const Context stack = History::get().stack_of(reinterpret_cast<uintptr_t>(address));
        return stack ? stack : native->getContextForPointer(address);
    }
#endif
#ifdef HAS_annotateMemory
    void annotateMemory(const void *address, const std::string &metadata) override {
        vl_binding_range block;
        if (!vl_binding_find(address, &block)) return native->annotateMemory(address, metadata);
        const History::Call call(RecordContext::ALL);
        History::get().add(TraceEntry::ANNOTATE, block, block.requested_bytes, &metadata);
    }
#endif

    // Private pools.

    void beginAllocateToPool(DeviceIndex device, MempoolId_t id, Filter filter) override {
        // A graph's filter takes only a capturing stream, and any other takes the caller's.
        const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream(device);
        const bool for_graph = !filter(stream) || is_capturing(stream);
        native->beginAllocateToPool(device, id, filter);
        vl_binding_announce_capture(device, true);
        const std::lock_guard<std::mutex> guard(lock);
        if (for_graph) state_of(device).last_captures[id] = vl_binding_captures_announced(device);
        routes.push_back({device, id, std::move(filter)});
        route_count = routes.size();
    }

    void endAllocateToPool(DeviceIndex device, MempoolId_t id) override {
        native->endAllocateToPool(device, id);
        const std::lock_guard<std::mutex> guard(lock);
        const auto ended = std::find_if(routes.begin(), routes.end(), [&](const Route &route) {
            return route.device == device && route.id == id;
        });
        if (ended == routes.end()) return;
        routes.erase(ended);
        route_count = routes.size();
        vl_binding_announce_capture(device, false);
    }

    void releasePool(DeviceIndex device, MempoolId_t id) override {
        const bool is_last = native->getPoolUseCount(device, id) == 1;
        native->releasePool(device, id);
        const std::lock_guard<std::mutex> guard(lock);
        if (is_last) state_of(device).last_captures.erase(id);
    }

    CheckpointDelta setCheckpointPoolState(DeviceIndex device,
                                           std::shared_ptr<AllocatorState> state) override {
        CheckpointDelta delta = native->setCheckpointPoolState(device, std::move(state));
        for (DataPtr &block : delta.dataptrs_allocd) adopt(block);
        return delta;
    }

#ifdef HAS_allocateWithAddress
    DataPtr allocateWithAddress(size_t bytes, void *address) override {
        DataPtr block = native->allocateWithAddress(bytes, address);
        adopt(block);
        return block;
    }
#endif

    // Other devices and other processes.

    void enablePeerAccess(DeviceIndex user, DeviceIndex owner) override {
        native->enablePeerAccess(user, owner);
        check(vl_binding_admit_peer(owner, user));
    }

    // Without peer access, a plain copy cannot reach memory that is mapped on another device.
    cudaError_t memcpyAsync(void *to, int to_device, const void *from, int from_device,
                            size_t bytes, cudaStream_t stream, bool are_peers) override {
        if (are_peers || to_device == from_device)
            return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream);
        return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, stream);
    }

    void copy_data(void *to, const void *from, size_t bytes) const override {
        native->copy_data(to, from, bytes);
    }

    ShareableHandle shareIpcHandle(void *address) override {
        vl_binding_range block;
        TORCH_CHECK(!vl_binding_find(address, &block),
                    "another process cannot open the memory of vramlab's pool; send the tensor "
                    "with torch.multiprocessing, or make it inside torch.cuda.use_mem_pool()");
        return native->shareIpcHandle(address);
    }

    // Moves a storage to where other processes can open it, as share_memory_() does on the host.
    void make_shareable(c10::StorageImpl &storage) {
        vl_binding_range block;
        if (!vl_binding_find(storage.data(), &block)) return;
        const auto device = static_cast<DeviceIndex>(block.device);
        TORCH_CHECK(
            !is_older_than_a_graph(block),
            "on vramlab's pool a tensor moves when it is first shared, and a CUDA graph may "
            "hold this one's address; share it before the capture, or make it inside "
            "torch.cuda.use_mem_pool()");
        const c10::cuda::CUDAGuard on_device(device);
        const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream(device);
        check(vl_binding_wait(device)); // for whichever streams write it
        void *address = take_from_native(block.requested_bytes, device,
                                         static_cast<cudaStream_t>(block.stream));
        DataPtr moved(address, address, give, cuda_device(device));
        C10_CUDA_CHECK(cudaMemcpyAsync(address, storage.data(), storage.nbytes(),
                                       cudaMemcpyDeviceToDevice, stream));
        check(vl_binding_wait(device));
        storage.set_data_ptr_noswap(std::move(moved));
    }

  private:
    struct Route {
        DeviceIndex device;
        MempoolId_t id;
        Filter filter;
    };

    struct DeviceState {
        Statistics statistics;
        std::atomic<double> fraction{1};
        std::atomic<bool> uses_native{false};
        std::map<MempoolId_t, uint64_t> last_captures; // of the private pools that are in use
    };

    DeviceState &state_of(DeviceIndex device) {
        TORCH_CHECK(device >= 0 && device < device_count, "Invalid device argument ", int{device},
                    ": did you call init?");
        return states[device];
    }

    static bool is_capturing(cudaStream_t stream) {
        cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
        if (stream) C10_CUDA_CHECK(cudaStreamIsCapturing(stream, &status));
        return status != cudaStreamCaptureStatusNone;
    }

    bool is_older_than_a_graph(const vl_binding_range &block) {
        const std::lock_guard<std::mutex> guard(lock);
        const auto &captures = states[block.device].last_captures;
        return std::any_of(captures.begin(), captures.end(),
                           [&](auto &pool) { return pool.second > block.captures_before; });
    }

    void limit_to(double fraction, DeviceIndex device) {
        state_of(device).fraction = fraction;
        check(vl_binding_set_fraction(device, fraction));
    }

    static vl_status release(int device) {
        const History::Call call(RecordContext::ALL);
        uint64_t released = 0;
        return vl_binding_release(device, &released);
    }

    COLD void catch_up() {
        for (DeviceIndex device = 0; device < device_count; device++) {
            if (states[device].uses_native) states[device].statistics.catch_up(device);
        }
    }

    // PyTorch takes a block for its allocator's only if it has that allocator's deleter.
    void adopt(DataPtr &block) {
        std::ignore = block.compare_exchange_deleter(native_deleter, give);
        states[block.device().index()].uses_native = true;
        catch_up();
    }

    COLD bool is_routed(DeviceIndex device, cudaStream_t stream) {
        const std::lock_guard<std::mutex> guard(lock);
        return std::any_of(routes.begin(), routes.end(), [&](const Route &route) {
            return route.device == device && route.filter(stream);
        });
    }

    // NULL if there is no room.
    void *try_native(size_t bytes, DeviceIndex device, cudaStream_t stream) {
        const double share = vl_binding_share_of_others(device);
        if (share < 1) native->setMemoryFraction(share, device);
        void *address = nullptr;
        states[device].uses_native = true;
        try {
            address = native->raw_alloc_with_stream(bytes, stream);
        } catch (const c10::OutOfMemoryError &) { // NOLINT(bugprone-empty-catch)
        }
        catch_up();
        return address;
    }

    COLD void *take_from_native(size_t bytes, DeviceIndex device, cudaStream_t stream) {
        if (void *address = try_native(bytes, device, stream)) return address;
        release(device);
        if (void *address = try_native(bytes, device, stream)) return address;
        run_out(bytes, device, stream);
    }

    // PyTorch's allocator may have memory that it can give back, or a private pool to lend from.
    COLD void *take_after_failure(size_t bytes, DeviceIndex device, cudaStream_t stream,
                                  bool lasts) {
        vl_error error;
        if (const vl_status status = vl_binding_failure(&error); status != VL_ERR_OOM)
            check(status);
        if (!states[device].statistics.native_reserved) run_out(bytes, device, stream);
        for (const std::string &key : c10::FreeCudaMemoryCallbacksRegistry()->Keys())
            c10::FreeCudaMemoryCallbacksRegistry()->Create(key)->Execute();
        if (!route_count) native->emptyCache();
        catch_up();
        if (void *address = try_pool(bytes, device, stream, lasts)) return address;
        if (void *address = try_native(bytes, device, stream)) return address;
        run_out(bytes, device, stream);
    }

    static void *try_pool(size_t bytes, DeviceIndex device, cudaStream_t stream, bool lasts) {
        const History::Call call(RecordContext::STATE);
        vl_binding_receipt done;
        void *address = vl_binding_take(bytes, device, stream, lasts, &done);
        if (!address) return nullptr;
        c10::reportMemoryUsageToProfiler(address, done.bytes, done.allocated_bytes,
                                         done.reserved_bytes, cuda_device(device));
        if (const auto *tracer = c10::impl::GPUTrace::get_trace())
            (*tracer)->trace_gpu_memory_allocation(c10::kCUDA,
                                                   reinterpret_cast<uintptr_t>(address));
        return address;
    }

    void *take(size_t bytes, DeviceIndex device, cudaStream_t stream, bool lasts) {
        if (route_count && is_routed(device, stream))
            return take_from_native(bytes, device, stream);
        void *address = try_pool(bytes, device, stream, lasts);
        return address ? address : take_after_failure(bytes, device, stream, lasts);
    }

    // PyTorch never destroys its own streams. An external one has its handle for an id.
    void *take(size_t bytes, c10::cuda::CUDAStream stream) {
        cudaStream_t handle = stream.stream();
        return take(bytes, stream.device_index(), handle,
                    stream.id() != reinterpret_cast<intptr_t>(handle));
    }

    static bool give_to_pool(void *address) {
        const auto number = reinterpret_cast<uintptr_t>(address);
        vl_binding_range block;
        if (free_watcher) free_watcher(number);
        const auto *tracer = c10::impl::GPUTrace::get_trace();
        if (tracer && vl_binding_find(address, &block))
            (*tracer)->trace_gpu_memory_deallocation(c10::kCUDA, number);
        const History::Call call(RecordContext::ALL);
        vl_binding_receipt done;
        if (!vl_binding_give(address, &done)) return !address;
        c10::reportMemoryUsageToProfiler(address, -done.bytes, done.allocated_bytes,
                                         done.reserved_bytes, cuda_device(done.device));
        return true;
    }

    WARM static void give(void *address) {
        if (give_to_pool(address)) return;
        self->native_deleter(address);
        self->catch_up();
    }

    c10::DeleterFnPtr native_deleter, uncached_deleter;
    std::atomic<bool> caching{true};
    std::atomic<size_t> route_count{0};
    std::mutex lock; // of the routes, the observers and the last captures
    std::vector<Route> routes;
    std::vector<OutOfMemoryObserver> observers;
    DeviceState states[VL_BINDING_DEVICES];
};

// For callers that cannot catch: returns the first line of what the call threw, or NULL.
template <typename Call> const char *failure_of(Call call) {
    try {
        call();
        return nullptr;
    } catch (const std::exception &error) {
        static thread_local std::string message;
        message = error.what();
        message.resize(std::min(message.size(), message.find('\n')));
        return message.c_str();
    }
}

void install(const char *options) {
    check(vl_binding_start(options, 0));
    const std::string present = get()->name();
    if (present == NAME) return;
    TORCH_CHECK(present == "native", "PyTorch's allocator is '", present,
                "', and the pool can take the place only of the native one; drop that setting");
    TORCH_CHECK(!get()->initialized(),
                "PyTorch has already started its own allocator; call use_pool() before anything "
                "uses the GPU, or use mem_pool()");
    CUDAAllocatorConfig::release_lock_on_cudamalloc(); // reads the settings, which check the name
    native = get();
    History::start();
    allocator = PoolAllocator::self = new PoolAllocator;
    c10::SetAllocator(c10::kCUDA, PoolAllocator::self, UINT8_MAX); // the highest priority
}

} // namespace vramlab

// For frameworks/torch_install.py. Each returns why it failed, or NULL.

extern "C" VL_API const char *vl_torch_pool_install(const char *options) {
    return vramlab::failure_of([&] { vramlab::install(options); });
}

extern "C" VL_API const char *vl_torch_pool_make_shareable(c10::StorageImpl *storage) {
    return vramlab::failure_of([&] { vramlab::PoolAllocator::self->make_shareable(*storage); });
}

// For the hooks through which a run follows tensors and fails them.

extern "C" VL_API void vl_torch_pool_watch_frees(void (*watcher)(uint64_t address)) {
    vramlab::free_watcher = watcher;
}

extern "C" VL_API void vl_torch_pool_run_out(size_t bytes) {
    const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
    vramlab::PoolAllocator::self->run_out(bytes, stream.device_index(), stream);
}

#include "subject.h"
