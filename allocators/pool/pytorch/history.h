// PyTorch's memory history and snapshots, of the pool and of PyTorch's own allocator together.
#ifndef VL_TORCH_POOL_HISTORY_H
#define VL_TORCH_POOL_HISTORY_H

#include "../bindings/bindings.h"
#include "forwarding.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <unordered_map>

namespace vramlab {

using Context = std::shared_ptr<c10::GatheredContext>;

// Its lock comes after the pool's and after that of PyTorch's allocator.
class History {
  public:
    // The stack of the call that this thread is in. It is gathered before any lock is taken, since
    // that may wait for the interpreter's.
    class Call {
      public:
        explicit Call(RecordContext least) {
            const CreateContextFn gather = get().gather.load(std::memory_order_relaxed);
            if (gather && get().when >= least) begin(gather);
        }
        ~Call() {
            if (context) end();
        }
        Call(const Call &) = delete;
        Call &operator=(const Call &) = delete;

        static Context stack() { return current ? current->context : nullptr; }

      private:
        __attribute__((noinline)) void begin(CreateContextFn gather) {
            context = gather();
            if (context) current = this;
        }
        __attribute__((noinline)) void end() {
            current = nullptr;
            context.reset();
        }

        static inline thread_local const Call *current;
        Context context;
    };

    static inline thread_local std::vector<std::string> compile_contexts;

    static History &get() { return *instance; }

    static void start() { instance = new History; } // never destroyed, as tensors outlive statics

    void configure(bool enable, CreateContextFn gatherer, size_t entries, RecordContext contexts,
                   bool clear, const std::vector<std::string> &skipped_actions = {}) {
        const std::lock_guard<std::mutex> guard(lock);
        enabled = enable;
        when = enable ? contexts : RecordContext::NEVER;
        gather = enable ? gatherer : nullptr;
        most_entries = std::max<size_t>(entries, 1);
        skipped = 0;
        for (const std::string &name : skipped_actions) skipped |= bit_of(name);
        if (!enable || clear) traces.clear();
        if (!enable) stacks.clear();
        watch_if_needed();
    }

    void attach(AllocatorTraceTracker tracker) {
        const std::lock_guard<std::mutex> guard(lock);
        trackers.push_back(std::move(tracker));
        watch_if_needed();
    }

    void add(TraceEntry::Action action, const vl_binding_range &range, size_t bytes,
             [[maybe_unused]] const std::string *metadata = nullptr) {
        const std::lock_guard<std::mutex> guard(lock);
        Context stack = Call::stack();
        if (action == TraceEntry::ALLOC && stack) stacks[range.address] = stack;
        if (!stack && action != TraceEntry::OOM) stack = stack_at(range.address);
        if (action == TraceEntry::FREE_COMPLETED) stacks.erase(range.address);
        TraceEntry entry(action, static_cast<c10::DeviceIndex>(range.device), range.address, bytes,
                         static_cast<cudaStream_t>(range.stream), {0, 0}, c10::getApproximateTime(),
                         when >= RecordContext::ALLOC ? std::move(stack) : nullptr,
                         compile_contexts.empty() ? "N/A" : compile_contexts.back());
#ifdef HAS_getUserMetadata
        entry.user_metadata_ = metadata ? *metadata : native->getUserMetadata();
#endif
        for (const AllocatorTraceTracker &tracker : trackers) tracker(entry);
        keep(entry);
    }

    // Running out is recorded by the caller, which may yet find the memory elsewhere.
    void add_native(const TraceEntry &entry) {
        const std::lock_guard<std::mutex> guard(lock);
        if (entry.action_ == TraceEntry::OOM) return;
        if (entry.action_ == TraceEntry::SNAPSHOT) return snapshots_begun.push_back(entry);
        for (const AllocatorTraceTracker &tracker : trackers) tracker(entry);
        keep(entry);
    }

    Context stack_of(uint64_t address) {
        const std::lock_guard<std::mutex> guard(lock);
        return stack_at(address);
    }

    SnapshotInfo complete(SnapshotInfo whole, int devices, c10::MempoolId_t only,
                          bool with_traces = true) {
        for (int device = 0; device < devices; device++) {
            Walk walk{*this, device, {}, {}, with_traces};
            vl_binding_walk(device, Walk::visit, &walk);
            if (only == c10::MempoolId_t{0, 0}) add_segments(walk.ranges, whole.segments);
            if (with_traces) whole.device_traces.at(device) = std::move(walk.trace);
        }
        std::unique_lock<std::mutex> guard(lock);
        for (const TraceEntry &entry : std::exchange(snapshots_begun, {})) keep(entry);
        guard.unlock();
        std::stable_sort(whole.segments.begin(), whole.segments.end(), [](auto &a, auto &b) {
            return std::tie(a.device, a.address) < std::tie(b.device, b.address);
        });
        const auto nanoseconds = clock.makeConverter();
        for (auto &trace : whole.device_traces) {
            for (TraceEntry &entry : trace)
                entry.time_.t_ = nanoseconds(entry.time_.approx_t_) / 1000;
        }
        return whole;
    }

  private:
    using Ranges = std::vector<std::pair<vl_binding_range, Context>>;

    // The trace is copied while the device is still locked, so that it leads to just these ranges.
    struct Walk {
        History &history;
        int device;
        Ranges ranges;
        std::vector<TraceEntry> trace;
        bool with_trace;

        static void visit(void *self, const vl_binding_range *range) noexcept {
            Walk &walk = *static_cast<Walk *>(self);
            const std::lock_guard<std::mutex> guard(walk.history.lock);
            const std::deque<TraceEntry> &kept = walk.history.traces[walk.device];
            if (range)
                walk.ranges.emplace_back(*range, walk.history.stack_at(range->address));
            else if (walk.with_trace)
                walk.trace.assign(kept.begin(), kept.end());
        }
    };

    // A segment is a stream's unbroken run of addresses, and grows as an expandable one does.
    static void add_segments(Ranges &ranges, std::vector<SegmentInfo> &segments) {
        std::sort(ranges.begin(), ranges.end(),
                  [](auto &a, auto &b) { return a.first.address < b.first.address; });
        const vl_binding_range *last = nullptr;
        for (auto &[range, stack] : ranges) {
            if (!last || last->address + last->bytes != range.address ||
                last->stream != range.stream || last->small != range.small) {
                SegmentInfo &begun = segments.emplace_back();
                begun.device = static_cast<c10::DeviceIndex>(range.device);
                begun.address = range.address;
                begun.stream = static_cast<cudaStream_t>(range.stream);
                begun.is_large = !range.small;
                begun.is_expandable = true;
            }
            SegmentInfo &segment = segments.back();
            BlockInfo &block = segment.blocks.emplace_back();
            block.size = range.bytes;
            block.requested_size = range.requested_bytes;
            block.allocated = range.state == VL_RANGE_LIVE;
            block.active = range.state != VL_RANGE_FREE;
            block.context_when_allocated = std::move(stack);
            segment.total_size += block.size;
            segment.requested_size += block.requested_size;
            segment.allocated_size += block.allocated ? block.size : 0;
            segment.active_size += block.active ? block.size : 0;
            last = &range;
        }
    }

    static unsigned bit_of(const std::string &action) {
        unsigned bit = 1; // in the order of TraceEntry::Action
        for (const char *name :
             {"alloc", "free_requested", "free_completed", "segment_alloc", "segment_free",
              "segment_map", "segment_unmap", "snapshot", "oom", "annotate"}) {
            if (action == name) return bit;
            bit *= 2;
        }
        return 0;
    }

    static void on_event(vl_binding_event event, const vl_binding_range *range) noexcept {
        constexpr TraceEntry::Action actions[] = {
            TraceEntry::SEGMENT_MAP, TraceEntry::SEGMENT_UNMAP, TraceEntry::ALLOC,
            TraceEntry::FREE_REQUESTED, TraceEntry::FREE_COMPLETED};
        get().add(actions[event], *range,
                  range->state == VL_RANGE_FREE ? range->bytes : range->requested_bytes);
    }

    void watch_if_needed() const {
        vl_binding_watch(enabled || !trackers.empty() ? on_event : nullptr);
    }

    Context stack_at(uint64_t address) const {
        const auto found = stacks.find(address);
        return found == stacks.end() ? nullptr : found->second;
    }

    void keep(const TraceEntry &entry) {
        if (!enabled || skipped >> entry.action_ & 1) return;
        std::deque<TraceEntry> &trace = traces[entry.device_];
        trace.push_back(entry);
        while (trace.size() > most_entries) trace.pop_front();
    }

    static inline History *instance;

    std::mutex lock;
    std::atomic<CreateContextFn> gather{nullptr};
    std::atomic<RecordContext> when{RecordContext::NEVER};
    bool enabled = false;
    unsigned skipped = 0;
    size_t most_entries = 1;
    std::unordered_map<int, std::deque<TraceEntry>> traces; // by device
    std::unordered_map<uint64_t, Context> stacks;           // of active blocks, by address
    std::vector<TraceEntry> snapshots_begun;                // a snapshot shows only in later ones
    std::vector<AllocatorTraceTracker> trackers;
    c10::ApproximateClockToUnixTimeConverter clock;
};

} // namespace vramlab

#endif
