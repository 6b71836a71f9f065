// Which work is small enough for the CPU. It is counted in elements and never timed, so that every
// machine decides alike.
#ifndef VL_PYTORCH_BUDGET_H
#define VL_PYTORCH_BUDGET_H

#include "tensors.h"

namespace vramlab {

// Floating-point tensors up to the first size are always computed, and those up to the second while
// a budget lasts. Beyond that, only cheap operators are, which is enough for masks that are floats.
constexpr int64_t small_elements = 1 << 16, medium_elements = 1 << 20;
// Nothing larger is computed. Integers and truth values up to this size always are.
constexpr int64_t most_elements = 1 << 25;

// Each operator that the program calls adds to the budgets.
void earn_budget();
// Whether one tensor's size leaves the operator any chance.
bool is_within_bounds(const Operator &op, const at::Tensor &tensor);
// Takes the cost of an operator on these inputs and outputs, if there is that much.
bool spend_budget(const Operator &op, const Tensors &tensors);
bool keeps_upload(const at::Tensor &target);

} // namespace vramlab

#endif
