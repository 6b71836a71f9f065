#include "budget.h"

#include <atomic>
#include <cmath>

namespace vramlab {
namespace {

constexpr uint64_t mebibyte = 1 << 20;
// Relative to one element of a pointwise operator.
constexpr int64_t products_for_an_element = 32, cost_of_a_random_number = 8;

class Budget {
  public:
    Budget(int64_t most, int64_t income, uint64_t most_resident_bytes)
        : most(most), income(income), most_resident_bytes(most_resident_bytes), left(most) {}

    void earn() {
        if (left.load(std::memory_order_relaxed) < most) left += income;
    }

    bool spend(int64_t cost) {
        if (left < cost || vl_model_resident_bytes() > most_resident_bytes) return false;
        left -= cost;
        return true;
    }

  private:
    const int64_t most, income;
    const uint64_t most_resident_bytes;
    std::atomic<int64_t> left;
};

// Weights that are uploaded have a budget of their own, and stop first, so that a large model
// leaves room for masks.
Budget medium_work(1 << 28, 1 << 14, 512 * mebibyte), large_work(1 << 28, 1 << 13, 384 * mebibyte);
Budget medium_uploads(1 << 28, 1 << 20, 256 * mebibyte);
Budget large_uploads(1 << 25, 1 << 12, 128 * mebibyte);

} // namespace

void earn_budget() {
    for (Budget *budget : {&medium_work, &large_work, &medium_uploads, &large_uploads})
        budget->earn();
}

bool is_within_bounds(const Operator &op, const at::Tensor &tensor) {
    const bool is_costly = op.contracts || (op.takes_lists && is_inexact(tensor.scalar_type()));
    return stored_elements(tensor) <= (is_costly ? medium_elements : most_elements);
}

bool spend_budget(const Operator &op, const Tensors &tensors) {
    int64_t largest = 0, cost = 0;
    std::vector<double> sizes;
    for (const at::Tensor &tensor : tensors) {
        if (!tensor.defined()) continue;
        if (!is_within_bounds(op, tensor)) return false;
        if (!is_inexact(tensor.scalar_type())) continue;
        const int64_t elements = stored_elements(tensor);
        largest = std::max(largest, elements);
        cost += elements * (op.is_random ? cost_of_a_random_number : 1);
        sizes.push_back(static_cast<double>(elements));
    }
    if (largest <= small_elements) return true;
    if (op.contracts) { // for a matrix product, this is m * n * k
        sizes.resize(std::max<size_t>(sizes.size(), 3), static_cast<double>(largest));
        std::sort(sizes.rbegin(), sizes.rend());
        cost += std::llround(std::sqrt(sizes[0] * sizes[1] * sizes[2])) / products_for_an_element;
    }
    return (largest <= medium_elements ? medium_work : large_work).spend(cost);
}

bool keeps_upload(const at::Tensor &target) {
    const int64_t elements = target.numel();
    const at::ScalarType type = target.scalar_type();
    if (elements <= small_elements) return true;
    if (elements > most_elements) return false;
    // Narrower integers are mostly quantised weights.
    if (type == at::kBool || type == at::kLong || type == at::kInt)
        return vl_model_resident_bytes() < 1024 * mebibyte;
    return (elements <= medium_elements ? medium_uploads : large_uploads).spend(elements);
}

} // namespace vramlab
