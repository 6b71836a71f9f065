#include "tensors.h"

#include "guesses.h"

#include <ATen/EmptyTensor.h>
#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>

namespace vramlab {
namespace {

// With more runs than this, a tensor is taken together with its gaps, unless those are wide.
constexpr int64_t most_runs = 4096, most_runs_with_wide_gaps = 1 << 20, wide_gap = 16;

uint64_t address_of(const at::Tensor &tensor) {
    return reinterpret_cast<uintptr_t>(tensor.storage().data()) +
           tensor.storage_offset() * tensor.element_size();
}

int64_t span_of(const at::Tensor &tensor) {
    int64_t elements = 1;
    for (int64_t i = 0; i < tensor.dim(); i++) elements += (tensor.size(i) - 1) * tensor.stride(i);
    return tensor.numel() ? elements : 0;
}

// FSDP, for one, keeps tensors whose storage it has freed.
bool has_bytes(const at::Tensor &tensor) {
    return tensor.has_storage() && tensor.storage().data() &&
           (tensor.storage_offset() + span_of(tensor)) * tensor.element_size() <=
               static_cast<int64_t>(tensor.storage().nbytes());
}

// A tensor's bytes as equal runs, and the strides that it has when those are packed together.
class Runs {
  public:
    explicit Runs(const at::Tensor &tensor)
        : packed_strides(tensor.strides()), start(address_of(tensor)) {
        at::DimVector order;
        for (int64_t i = 0; i < tensor.dim(); i++) {
            if (tensor.size(i) > 1 && tensor.stride(i)) order.push_back(i);
        }
        std::sort(order.begin(), order.end(),
                  [&](int64_t a, int64_t b) { return tensor.stride(a) < tensor.stride(b); });
        int64_t length = 1, count = 1;
        for (const int64_t i : order) {
            packed_strides[i] = length * count;
            if (count == 1 && tensor.stride(i) == length) {
                length *= tensor.size(i);
            } else {
                steps.push_back({tensor.size(i), tensor.stride(i) * tensor.element_size()});
                count *= tensor.size(i);
            }
        }
        const int64_t span = span_of(tensor);
        has_gaps =
            count > (span > wide_gap * length * count ? most_runs_with_wide_gaps : most_runs);
        if (has_gaps) {
            packed_strides.assign(tensor.strides().begin(), tensor.strides().end());
            steps.clear();
        }
        elements = has_gaps ? span : length * count;
        bytes = (has_gaps ? span : length) * tensor.element_size();
    }

    // Gives each run's address and its offset when packed, until `visit` returns false.
    void each(c10::function_ref<bool(uint64_t, int64_t)> visit) const {
        at::DimVector place(steps.size(), 0);
        uint64_t address = start;
        for (int64_t offset = 0; visit(address, offset); offset += bytes) {
            size_t i = 0;
            for (; i < steps.size() && ++place[i] == steps[i].count; i++) {
                address -= (steps[i].count - 1) * steps[i].bytes;
                place[i] = 0;
            }
            if (i == steps.size()) return;
            address += steps[i].bytes;
        }
    }

    at::DimVector packed_strides;
    int64_t bytes = 0, elements = 0; // of one run, and of all
    bool has_gaps = false;           // then its one run also holds other tensors' bytes

  private:
    struct Step {
        int64_t count, bytes;
    };
    uint64_t start;
    c10::SmallVector<Step, 4> steps;
};

State state_at(uint64_t address, uint64_t bytes) {
    const vl_value_run worst = vl_model_worst_run(address, bytes);
    return {worst.state, worst.cause};
}

State state_of_part(const at::Tensor &part) {
    if (!part.numel()) return {};
    if (!has_bytes(part)) return {VL_UNCOMPUTED, "a tensor with no storage"};
    State worst = state_at(address_of(part), span_of(part) * part.element_size());
    if (worst.level == VL_COMPUTED || part.is_non_overlapping_and_dense()) return worst;
    const Runs runs(part);
    worst = {};
    runs.each([&](uint64_t address, int64_t) {
        worst = worse(worst, state_at(address, runs.bytes));
        return worst.level != VL_UNCOMPUTED;
    });
    return worst;
}

void discard_part(const at::Tensor &part, State state) {
    if (!part.numel() || !has_bytes(part)) return;
    const uint64_t bytes = span_of(part) * part.element_size();
    if (part.is_non_overlapping_and_dense())
        return vl_model_discard(address_of(part), bytes, state.level, state.cause);
    const vl_value_run first = vl_model_first_run(address_of(part), bytes);
    if (first.state == state.level && first.bytes == bytes) return;
    const Runs runs(part);
    runs.each([&](uint64_t address, int64_t) {
        vl_model_discard(address, runs.bytes, state.level, state.cause);
        return true;
    });
}

at::Tensor with_bits_of(const at::Tensor &original, const at::Tensor &made) {
    made._set_conj(original.is_conj());
    made._set_neg(original.is_neg());
    return made;
}

at::Tensor fetch_part(const at::Tensor &part) {
    if (!part.numel()) return empty_on_cpu(part.sizes(), part.scalar_type());
    const Runs runs(part);
    const at::Tensor copy = empty_on_cpu({runs.elements}, part.scalar_type());
    char *packed = static_cast<char *>(copy.mutable_data_ptr());
    runs.each([&](uint64_t address, int64_t offset) {
        vl_model_peek(address, runs.bytes, packed + offset);
        return true;
    });
    copy.unsafeGetTensorImpl()->set_sizes_and_strides(part.sizes(), runs.packed_strides);
    if (part.unsafeGetTensorImpl()->is_wrapped_number())
        copy.unsafeGetTensorImpl()->set_wrapped_number(true);
    return with_bits_of(part, copy);
}

// Without making the whole tensor on the host, if the value is one byte repeated.
bool fill_with_byte(const at::Tensor &part, const at::Tensor &value, State state) {
    const at::Tensor element = with_bits_of(part, empty_on_cpu({1}, part.scalar_type()));
    element.copy_(value.reshape({1}));
    const auto *bytes = static_cast<const unsigned char *>(element.const_data_ptr());
    if (memcmp(bytes, bytes + 1, element.element_size() - 1) != 0) return false;
    vl_model_fill(address_of(part), part.nbytes(), *bytes, state.level, state.cause);
    return true;
}

void store_part(const at::Tensor &part, const at::Tensor &values, State state) {
    if (!part.numel() || !has_bytes(part)) return;
    const bool fills = values.numel() == 1 && part.numel() > 1;
    if (fills && part.is_non_overlapping_and_dense() && fill_with_byte(part, values, state)) return;
    const Runs runs(part);
    at::Tensor packed = values;
    if (runs.has_gaps || values.scalar_type() != part.scalar_type() || values.is_conj() ||
        values.is_neg() || part.is_conj() || part.is_neg() || values.sizes() != part.sizes() ||
        values.strides() != at::IntArrayRef(runs.packed_strides)) {
        packed = fetch_part(part);
        packed.copy_(fills ? values.reshape({}) : values.reshape(part.sizes()));
    }
    if (runs.has_gaps) state = worse(state, state_at(address_of(part), runs.bytes));
    const char *bytes = static_cast<const char *>(packed.const_data_ptr());
    runs.each([&](uint64_t address, int64_t offset) {
        vl_model_poke(address, runs.bytes, bytes + offset, state.level, state.cause);
        return true;
    });
}

at::Tensor on_storage(c10::Storage storage, const at::Tensor &like) {
    return at::detail::make_tensor<c10::TensorImpl>(
        std::move(storage), c10::DispatchKeySet(c10::DispatchKey::CUDA), like.dtype());
}

} // namespace

State worse(State one, State other) {
    if (one.level != other.level) return one.level > other.level ? one : other;
    return one.level == VL_GUESSED && outranks(other.cause, one.cause) ? other : one;
}

void collect_tensors(const c10::IValue &value, Tensors &found) {
    if (value.isTensor()) found.push_back(value.toTensor());
    if (!value.isTensorList() && !value.isOptionalTensorList()) return;
    for (const c10::IValue &item : value.toListRef())
        found.push_back(item.isTensor() ? item.toTensor() : at::Tensor());
}

c10::IValue map_tensors(const c10::IValue &value,
                        c10::function_ref<at::Tensor(const at::Tensor &)> change) {
    if (value.isTensor()) return value.toTensor().defined() ? change(value.toTensor()) : value;
    if (!value.isTensorList() && !value.isOptionalTensorList()) return value;
    c10::impl::GenericList changed(value.toList().elementType());
    for (const c10::IValue &item : value.toListRef()) changed.push_back(map_tensors(item, change));
    return changed;
}

c10::SmallVector<at::Tensor, 3> parts_of(const at::Tensor &tensor) {
    c10::TensorImpl *whole = tensor.unsafeGetTensorImpl();
    if (tensor.is_nested()) {
        const at::Tensor all = on_storage(tensor.storage(), tensor);
        const auto elements = static_cast<int64_t>(all.storage().nbytes() / all.element_size());
        all.unsafeGetTensorImpl()->set_sizes_contiguous({elements});
        return {all};
    }
    if (tensor.layout() == at::kStrided) return {tensor};
    if (tensor.is_sparse()) {
        const auto *sparse = static_cast<at::SparseTensorImpl *>(whole);
        return {sparse->indices(), sparse->values()};
    }
    const auto *compressed = static_cast<at::SparseCsrTensorImpl *>(whole);
    return {compressed->compressed_indices(), compressed->plain_indices(), compressed->values()};
}

int64_t stored_elements(const at::Tensor &tensor) {
    return tensor.layout() == at::kStrided ? tensor.numel() : parts_of(tensor).back().numel();
}

State state_of(const at::Tensor &tensor) {
    State worst;
    if (!is_on_device(tensor)) return worst;
    if (tensor.is_nested())
        return {VL_UNCOMPUTED, "a nested tensor, whose values are not computed"};
    for (const at::Tensor &part : parts_of(tensor)) worst = worse(worst, state_of_part(part));
    return worst;
}

void discard(const at::Tensor &tensor, State state) {
    if (!is_on_device(tensor)) return;
    for (const at::Tensor &part : parts_of(tensor)) discard_part(part, state);
}

at::Tensor empty_on_cpu(at::IntArrayRef sizes, at::ScalarType type) {
    return at::Tensor(at::detail::empty_cpu(sizes, type));
}

at::Tensor fetch(const at::Tensor &tensor) {
    if (tensor.layout() == at::kStrided) return fetch_part(tensor);
    const auto parts = parts_of(tensor);
    Stack stack;
    for (const at::Tensor &part : parts) stack.emplace_back(fetch_part(part));
    torch::jit::push(stack, tensor.sizes(), tensor.scalar_type(), tensor.layout(),
                     at::Device(at::kCPU), false);
    if (!tensor.is_sparse())
        return call("_sparse_compressed_tensor_unsafe", "", stack)[0].toTensor();
    stack.emplace_back(
        static_cast<at::SparseTensorImpl *>(tensor.unsafeGetTensorImpl())->coalesced());
    return call("_sparse_coo_tensor_unsafe", "", stack)[0].toTensor();
}

at::Tensor fetch_if_uniform(const at::Tensor &tensor) {
    if (tensor.layout() != at::kStrided || !tensor.numel()) return {};
    if (tensor.numel() == 1) return fetch_part(tensor);
    const int64_t span = span_of(tensor);
    if (span > 1 && !vl_model_is_uniform(address_of(tensor), span * tensor.element_size()))
        return {};
    const at::Tensor one = empty_on_cpu(at::DimVector(tensor.dim(), 1), tensor.scalar_type());
    vl_model_peek(address_of(tensor), one.nbytes(), one.mutable_data_ptr());
    return with_bits_of(tensor, one);
}

bool store(const at::Tensor &tensor, const at::Tensor &values, State state) {
    if (!values.defined() || tensor.is_nested() || tensor.layout() != values.layout()) return false;
    const auto to = parts_of(tensor), from = parts_of(values);
    for (size_t i = 0; i < to.size(); i++) {
        if (to[i].numel() != from[i].numel() && (to.size() > 1 || from[i].numel() != 1))
            return false;
    }
    for (size_t i = 0; i < to.size(); i++) store_part(to[i], from[i], state);
    return true;
}

at::Tensor unowned(const at::Tensor &tensor) {
    if (!tensor.is_cuda()) return fetch(tensor);
    if (tensor.layout() != at::kStrided || tensor.is_nested() || !tensor.has_storage())
        return tensor;
    void *bytes = const_cast<void *>(tensor.storage().data());
    const at::Tensor alias = on_storage(
        c10::Storage({}, tensor.storage().nbytes(), at::DataPtr(bytes, tensor.device())), tensor);
    alias.unsafeGetTensorImpl()->set_sizes_and_strides(tensor.sizes(), tensor.strides(),
                                                       tensor.storage_offset());
    return with_bits_of(tensor, alias);
}

} // namespace vramlab
