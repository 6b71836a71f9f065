// A tensor adapter over PyTorch's own allocators and current stream. It depends on PyTorch's C++
// ABI, so vramlab.adapters builds it against the one that is installed.
#include <ATen/Context.h>
#include <ATen/core/CachingHostAllocator.h>
#include <c10/core/CPUAllocator.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>
#include <c10/cuda/CUDAStream.h>

#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <unordered_map>
#include <unordered_set>
#include <vramlab/tensor_adapter.h>

namespace {

namespace caching = c10::cuda::CUDACachingAllocator;

// PyTorch rounds sizes up without looking for overflow.
constexpr size_t largest_request = size_t{1} << 60;

// Returns false if the body threw, which is how PyTorch reports every failure.
template <class Body> bool attempt(const Body &body) noexcept {
    try {
        body();
        return true;
    } catch (...) {
        return false;
    }
}

template <class Body> void *block_or_null(size_t bytes, const Body &allocate) noexcept {
    void *block = nullptr;
    if (bytes && bytes <= largest_request) attempt([&] { block = allocate(); });
    return block;
}

void start_cuda() {
    cudaGetLastError(); // or PyTorch would take an error of the caller's for its own
    at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
}

c10::cuda::CUDAStream stream_on(cudaStream_t stream, int device) {
    const auto index = static_cast<c10::DeviceIndex>(device);
    return stream ? c10::cuda::getStreamFromExternal(stream, index)
                  : c10::cuda::getDefaultCUDAStream(index);
}

at::HostAllocator &pinned_allocator() { return *at::getHostAllocator(c10::DeviceType::CUDA); }

// Follows the streams that our own device blocks are recorded on, and keeps a freed block from
// PyTorch until they are done. PyTorch can do that itself, but one failed cudaEventQuery then
// leaves its allocator to crash at the next call.
class Loans {
  public:
    void add(void *block, cudaStream_t stream) {
        const std::lock_guard<std::mutex> guard(lock_);
        live_[block] = {stream, {}};
    }

    // Returns false for a block that is not ours.
    bool record(void *block, const c10::cuda::CUDAStream &stream) {
        const std::lock_guard<std::mutex> guard(lock_);
        const auto found = live_.find(block);
        if (found != live_.end() && found->second.own_stream != stream.stream())
            found->second.others.insert(stream);
        return found != live_.end();
    }

    // If this throws, the block is never reused.
    void give_back(void *block) {
        std::unique_lock<std::mutex> guard(lock_);
        const auto live_block = live_.extract(block);
        guard.unlock();
        Parked freed{block, {}};
        for (const auto &stream : live_block ? live_block.mapped().others : Streams{})
            mark(stream, freed.events);
        if (freed.events.empty()) return caching::raw_delete(block);
        guard.lock();
        parked_.push_back(std::move(freed));
    }

    // Hands PyTorch the blocks whose streams are done. Returns whether any were parked.
    bool reclaim(bool wait) {
        const std::lock_guard<std::mutex> guard(lock_);
        if (parked_.empty()) return false;
        const c10::cuda::CUDAStreamCaptureModeGuard relaxed(cudaStreamCaptureModeRelaxed);
        parked_.remove_if([&](Parked &next) {
            next.events.remove_if([&](cudaEvent_t event) { return has_passed(event, wait); });
            if (next.events.empty()) attempt([&] { caching::raw_delete(next.block); });
            return next.events.empty();
        });
        return true;
    }

  private:
    using Streams = std::unordered_set<c10::cuda::CUDAStream>;
    struct Live {
        cudaStream_t own_stream;
        Streams others;
    };
    struct Parked {
        void *block;
        std::list<cudaEvent_t> events;
    };

    static bool works(cudaError_t error) {
        if (error != cudaSuccess) cudaGetLastError();
        return error == cudaSuccess;
    }

    static bool add_event(cudaStream_t stream, std::list<cudaEvent_t> &events) {
        cudaEvent_t event = nullptr;
        if (!works(cudaEventCreateWithFlags(&event, cudaEventDisableTiming))) return false;
        const bool recorded = works(cudaEventRecord(event, stream));
        if (recorded)
            events.push_back(event);
        else
            works(cudaEventDestroy(event));
        return recorded;
    }

    // With no CUDAGuard, whose destructor ends the process if cudaGetDevice fails.
    static void mark(const c10::cuda::CUDAStream &stream, std::list<cudaEvent_t> &events) {
        const c10::DeviceIndex before = c10::cuda::ExchangeDevice(stream.device_index());
        const bool covered = add_event(stream, events) || works(cudaStreamSynchronize(stream));
        if (before != stream.device_index()) works(cudaSetDevice(before));
        if (!covered) throw std::runtime_error("the stream can be neither marked nor waited for");
    }

    static bool has_passed(cudaEvent_t event, bool wait) {
        if (!works(wait ? cudaEventSynchronize(event) : cudaEventQuery(event))) return false;
        works(cudaEventDestroy(event));
        return true;
    }

    std::mutex lock_;
    std::unordered_map<void *, Live> live_;
    std::list<Parked> parked_;
};

Loans &live_blocks() {
    static auto *const all = new Loans; // never destroyed, so that exit handlers may free
    return *all;
}

bool is_capturing(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
           status != cudaStreamCaptureStatusNone;
}

} // namespace

void *CPURawAlloc(size_t bytes) {
    return block_or_null(bytes, [&] { return c10::GetCPUAllocator()->raw_allocate(bytes); });
}

void CPURawDelete(void *block) {
    if (block) attempt([&] { c10::GetCPUAllocator()->raw_deallocate(block); });
}

void *CUDARawAlloc(size_t bytes, cudaStream_t stream) {
    const auto allocate = [&] {
        start_cuda();
        live_blocks().reclaim(false);
        void *block = caching::raw_alloc_with_stream(bytes, stream);
        live_blocks().add(block, stream);
        return block;
    };
    void *block = block_or_null(bytes, allocate);
    return block ? block : block_or_null(bytes, [&] {
        return live_blocks().reclaim(true) ? allocate() : nullptr;
    });
}

void CUDARawDelete(void *block) {
    if (block) attempt([&] { live_blocks().give_back(block); });
}

cudaStream_t CUDACurrentStream(void) {
    cudaStream_t stream = nullptr;
    attempt([&] { stream = c10::cuda::getCurrentCUDAStream().stream(); });
    return stream;
}

void RecordStream(void *block, cudaStream_t stream, int device) {
    if (!block) return;
    attempt([&] {
        const c10::cuda::CUDAStream user = stream_on(stream, device);
        if (!is_capturing(stream) && live_blocks().record(block, user)) return;
        // A tensor's, or used in a graph. PyTorch knows its blocks by their deleter, so the pointer
        // must have that, and own nothing.
        caching::recordStream(
            c10::DataPtr(block, nullptr, caching::get()->raw_deleter(), user.device()), user);
    });
}

void *CUDARawHostAlloc(size_t bytes, void **context, void **deleter) {
    *context = *deleter = nullptr;
    return block_or_null(bytes, [&] {
        start_cuda();
        auto owner = std::make_unique<c10::DataPtr>(pinned_allocator().allocate(bytes));
        void *block = owner->get();
        *context = owner->get_context();
        *deleter = owner.release();
        return block;
    });
}

void CUDARawHostDelete(void **deleter) {
    if (!deleter || !*deleter) return;
    auto *owner = static_cast<c10::DataPtr *>(std::exchange(*deleter, nullptr));
    // Called by hand, since an exception that left a destructor would end the process.
    const c10::DeleterFnPtr give_back = owner->get_deleter();
    void *context = owner->release_context();
    delete owner;
    attempt([&] { give_back(context); });
}

void CUDARecordHostAlloc(void *block, void *context, cudaStream_t stream, int device) {
    const auto record = [&] {
        pinned_allocator().record_event(block, context, stream_on(stream, device).unwrap());
    };
    if (block && !attempt(record)) cudaStreamSynchronize(stream);
}

void CUDAHostAllocatorEmptyCache(void) {
    attempt([] { pinned_allocator().empty_cache(); });
}
