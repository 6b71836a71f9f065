// CPU forms of operators that PyTorch has only for CUDA, or whose own CPU form differs.
#ifndef VL_PYTORCH_SUBSTITUTES_H
#define VL_PYTORCH_SUBSTITUTES_H

#include "tensors.h"

namespace vramlab {

// An operator's arguments, on the CPU. A generator follows them if the operator is random.
struct Arguments {
    const c10::IValue &operator[](std::string_view name) const { return op.argument(stack, name); }
    // Undefined if it is None.
    at::Tensor tensor(std::string_view name) const {
        return (*this)[name].isTensor() ? (*this)[name].toTensor() : at::Tensor();
    }

    const Operator &op;
    const Stack &stack;
};

struct Substitute {
    std::string_view names;  // of the operators
    std::string_view unused; // arguments that need not be computed, such as a workspace
    // The leading results. Those that it leaves out or undefined are uncomputed.
    Tensors (*run)(const Arguments &given);
};

const Substitute *find_substitute(std::string_view name);

} // namespace vramlab

#endif
