// What the layer knows of one of PyTorch's operators. All of it follows from the operator's schema,
// tags and name.
#ifndef VL_PYTORCH_OPERATOR_H
#define VL_PYTORCH_OPERATOR_H

#include <ATen/core/Tensor.h>
#include <ATen/core/dispatch/Dispatcher.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace vramlab {

using torch::jit::Stack;

enum class Use {
    read,
    updated,
    overwritten,
    statistic, // updated while training, though the schema does not say so
    unused     // by the CPU's substitute
};

struct Substitute;

struct Operator {
    Operator(const c10::OperatorHandle &described, c10::DispatchKey cpu_key);

    // Whether the name, without namespace or overload, is one of some words parted by spaces.
    bool is(std::string_view names) const;
    // The argument of this name; None if there is none.
    const c10::IValue &argument(const Stack &arguments, std::string_view wanted) const;

    c10::OperatorHandle handle;
    std::string name; // without the underscore that ends the name of an in-place form
    std::vector<Use> uses;
    const Substitute *substitute = nullptr;
    bool runs_on_cpu = false, is_builtin = false, is_pointwise = false, is_random = false;
    bool contracts = false;   // its cost grows faster than its tensors, as a product's does
    bool takes_lists = false; // as optimizers' do
    bool leaves_undefined = false;
    bool counts_truths = false;   // a truth value becomes a number, which may be a size
    bool reads_its_size = false;  // its kernels count what it keeps, and the host reads that count
    bool may_read_a_size = false; // otherwise what it reads from its kernels is only a status
    bool is_copy = false, returns_truth = false;
    // The cause that its outputs get, if it is past the budget, and if the CPU cannot give them.
    std::string skipped, refused;
};

bool is_listed(std::string_view word, std::string_view list);
// Calls one of ATen's operators by name. Their declarations would take long to compile.
Stack call(const char *name, const char *overload, Stack arguments);

} // namespace vramlab

#endif
