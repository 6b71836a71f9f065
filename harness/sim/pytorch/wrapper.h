// Stands in front of an operator's CUDA kernel. The real kernel always runs, with the program's own
// arguments, so that it allocates as on a GPU. If it launched anything, the outputs then get their
// values from the CPU, or a guess, or are left uncomputed.
#ifndef VL_PYTORCH_WRAPPER_H
#define VL_PYTORCH_WRAPPER_H

#include "operator.h"

namespace vramlab {

// Replaces the kernel that `key` has now. `cpu_key` is its counterpart.
void wrap_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key, c10::DispatchKey cpu_key);
// Wraps the operators of libraries that were loaded since the last call.
void wrap_new_operators();

} // namespace vramlab

#endif
