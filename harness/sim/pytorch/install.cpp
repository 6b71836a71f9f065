// Decides which operators are wrapped. A kernel from any other reaches the model as a plain launch.
#include "evaluation.h"
#include "storages.h"
#include "wrapper.h"

#include <atomic>
#include <mutex>

namespace vramlab {
namespace {

using Key = c10::DispatchKey;

// A library's kernels are registered after its schemas, so those wait for the next call.
std::mutex unseen_lock, wrapping_lock;
std::vector<c10::OperatorName> &unseen = *new std::vector<c10::OperatorName>();
std::atomic<bool> has_unseen;

struct Listener final : c10::OpRegistrationListener {
    void onOperatorRegistered(const c10::OperatorHandle &handle) override {
        const std::lock_guard<std::mutex> held(unseen_lock);
        unseen.push_back(handle.operator_name());
        has_unseen = true;
    }
    void onOperatorDeregistered(const c10::OperatorHandle &) override {}
};

bool changes_no_bytes(const c10::OperatorHandle &handle) {
    const auto &results = handle.schema().returns();
    return handle.hasTag(at::Tag::inplace_view) ||
           std::any_of(results.begin(), results.end(), [](const c10::Argument &result) {
               return result.alias_info() && !result.alias_info()->isWrite();
           });
}

// One that takes an object, as a collective takes its process group, has effects beyond its
// tensors. One that is written in Python is made of other operators and kernels.
bool is_plain_native_operator(const c10::OperatorHandle &handle) {
    if (!handle.hasKernelForDispatchKey(Key::CUDA) || !handle.hasKernelForDispatchKey(Key::CPU) ||
        c10::toString(handle.schema()).find("__torch__.") != std::string::npos)
        return false;
    const std::string kernels = handle.dumpState();
    const size_t start = kernels.find("\nCUDA:") + 1;
    return kernels.substr(start, kernels.find('\n', start) - start).find("unboxed") !=
           std::string::npos;
}

void wrap(const c10::OperatorHandle &handle) {
    if (changes_no_bytes(handle)) return;
    if (handle.schema().name().rfind("aten::", 0) != 0) {
        if (is_plain_native_operator(handle)) wrap_kernel(handle, Key::CUDA, Key::CPU);
        return;
    }
    if (handle.hasKernelForDispatchKey(Key::CUDA) ||
        handle.hasKernelForDispatchKey(Key::CompositeExplicitAutograd) ||
        handle.hasKernelForDispatchKey(Key::CompositeExplicitAutogradNonFunctional))
        wrap_kernel(handle, Key::CUDA, Key::CPU);
    if (handle.hasKernelForDispatchKey(Key::SparseCUDA))
        wrap_kernel(handle, Key::SparseCUDA, Key::SparseCPU);
    if (handle.hasKernelForDispatchKey(Key::SparseCsrCUDA))
        wrap_kernel(handle, Key::SparseCsrCUDA, Key::SparseCsrCPU);
}

} // namespace

void wrap_new_operators() {
    if (!has_unseen) return;
    const std::lock_guard<std::mutex> wrapping(wrapping_lock);
    std::vector<c10::OperatorName> names;
    {
        const std::lock_guard<std::mutex> held(unseen_lock);
        names.swap(unseen);
        has_unseen = false;
    }
    const Isolated isolated; // from the warning that a kernel is overridden
    for (const c10::OperatorName &name : names) {
        if (const auto handle = c10::Dispatcher::singleton().findSchema(name)) wrap(*handle);
    }
}

} // namespace vramlab

// It may be called again, once a library of operators has been loaded.
extern "C" VL_API void vl_compute_torch_values() {
    static const auto *const listening =
        new c10::RegistrationHandleRAII(c10::Dispatcher::singleton().addRegistrationListener(
            std::make_unique<vramlab::Listener>()));
    (void)listening;
    vl_model_narrow_with(vramlab::narrow_to_storage);
    vramlab::wrap_new_operators();
}
