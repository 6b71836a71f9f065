// Tensors on the simulated device: their states, and moving their values to and from the CPU.
#ifndef VL_PYTORCH_TENSORS_H
#define VL_PYTORCH_TENSORS_H

#include "operator.h"

extern "C" {
#include "base/util.h"
#include "interfaces/operators.h"
}

namespace vramlab {

using Tensors = std::vector<at::Tensor>;

struct State {
    vl_value_state level = VL_COMPUTED;
    const char *cause = nullptr;
};

// The one that leaves more in doubt.
State worse(State one, State other);

inline bool is_on_device(const at::Tensor &tensor) { return tensor.defined() && tensor.is_cuda(); }
inline bool is_inexact(at::ScalarType type) { return !c10::isIntegralType(type, true); }

// Appends the tensors of an argument or a result, with an undefined one for each None in a list.
void collect_tensors(const c10::IValue &value, Tensors &found);
c10::IValue map_tensors(const c10::IValue &value,
                        c10::function_ref<at::Tensor(const at::Tensor &)> change);
// The strided tensors that hold a tensor's bytes: itself, unless it is sparse.
c10::SmallVector<at::Tensor, 3> parts_of(const at::Tensor &tensor);
int64_t stored_elements(const at::Tensor &tensor);

State state_of(const at::Tensor &tensor);
// For a tensor whose contents do not matter, or are not known.
void discard(const at::Tensor &tensor, State state);

at::Tensor empty_on_cpu(at::IntArrayRef sizes, at::ScalarType type);
at::Tensor fetch(const at::Tensor &tensor);
// The value that every element has, with a size of 1 in each dimension. It is undefined unless that
// is cheap to tell.
at::Tensor fetch_if_uniform(const at::Tensor &tensor);
// False, with nothing done, if the values have another shape. One value fills the tensor.
bool store(const at::Tensor &tensor, const at::Tensor &values, State state);

// The same memory, without keeping it allocated. A graph refers to tensors in this way.
at::Tensor unowned(const at::Tensor &tensor);

} // namespace vramlab

#endif
