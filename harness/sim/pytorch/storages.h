// Where live tensors lie in the blocks of PyTorch's cache. A kernel from outside any operator, such
// as Triton's, then leaves only the tensors that it was given uncomputed.
#ifndef VL_PYTORCH_STORAGES_H
#define VL_PYTORCH_STORAGES_H

#include "tensors.h"

namespace vramlab {

void note_storage(const at::Tensor &tensor);
// For vl_model_narrow_with(). Some tensors are made by no operator; the room between two known
// ones stands for those.
void narrow_to_storage(uint64_t address, uint64_t *start, uint64_t *end);

} // namespace vramlab

#endif
