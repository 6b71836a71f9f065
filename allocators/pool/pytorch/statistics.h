// PyTorch's statistics, of the pool and of PyTorch's own allocator together. A peak of their sum
// cannot be found afterwards, so each change in PyTorch's allocator is added to the pool's counts.
#ifndef VL_TORCH_POOL_STATISTICS_H
#define VL_TORCH_POOL_STATISTICS_H

#include "../bindings/bindings.h"
#include "forwarding.h"

#include <mutex>

namespace vramlab {

// Of one device. Its lock comes before the pool's and before that of PyTorch's allocator.
class Statistics {
  public:
    std::atomic<int64_t> times_run_out{0}, native_reserved{0};

    void catch_up(c10::DeviceIndex device) {
        const std::lock_guard<std::mutex> guard(lock);
        count_changes(device);
    }

    DeviceStats read(c10::DeviceIndex device) {
        const std::lock_guard<std::mutex> guard(lock);
        count_changes(device);
        DeviceStats whole = seen;
        vl_binding_counts counts;
        vl_binding_read_counts(device, &counts);
        for (int size = 0; size < VL_CLASSES; size++) {
            for (int i = 0; i < VL_MEASURES; i++) {
                const auto &count = counts.of[size][i];
                (whole.*measures[i])[size] = {count.current, count.peak, count.added,
                                              count.removed};
            }
        }
        whole.num_ooms = times_run_out;
        whole.num_alloc_retries += counts.retries;
        whole.num_device_alloc += counts.mappings;
        whole.num_device_free += counts.unmappings;
        return whole;
    }

    void reset_peaks(c10::DeviceIndex device) {
        const std::lock_guard<std::mutex> guard(lock);
        count_changes(device);
        native->resetPeakStats(device);
        vl_binding_reset_counts(device, true, false);
    }

    void reset_sums(c10::DeviceIndex device) {
        const std::lock_guard<std::mutex> guard(lock);
        native->resetAccumulatedStats(device);
        for (const auto measure : measures) {
            for (auto &count : seen.*measure) count.reset_accumulated();
        }
        count_changes(device);
        vl_binding_reset_counts(device, false, true);
        times_run_out = 0;
    }

  private:
    // In the order of vl_binding_measure. The classes of size are in PyTorch's order.
    static constexpr decltype(&DeviceStats::active) measures[VL_MEASURES] = {
        &DeviceStats::allocation,   &DeviceStats::allocated_bytes, &DeviceStats::active,
        &DeviceStats::active_bytes, &DeviceStats::requested_bytes, &DeviceStats::reserved_bytes};

    void count_changes(c10::DeviceIndex device) {
        DeviceStats now = native->getDeviceStats(device);
        for (const vl_binding_class size : {VL_SMALL, VL_LARGE}) {
            int64_t added[VL_MEASURES], removed[VL_MEASURES];
            for (int i = 0; i < VL_MEASURES; i++) {
                const auto &was = (seen.*measures[i])[size], &is = (now.*measures[i])[size];
                added[i] = is.allocated - was.allocated;
                removed[i] = was.current + added[i] - is.current;
            }
            vl_binding_count_others(device, size, added, removed);
        }
        native_reserved = now.reserved_bytes[VL_ANY_SIZE].current;
        seen = std::move(now);
    }

    std::mutex lock;
    DeviceStats seen; // PyTorch's allocator, as last counted
};

} // namespace vramlab

#endif
