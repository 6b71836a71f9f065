#include "wrapper.h"

#include "budget.h"
#include "evaluation.h"
#include "guesses.h"
#include "storages.h"

#include <torch/version.h>

// Part of PyTorch's stable C interface, whose header declares it only beside CUDA's.
extern "C" int32_t aoti_torch_get_current_cuda_stream(int32_t device_index, void **stream);

namespace vramlab {
namespace {

// One call of a wrapped operator. Operators call each other, and the innermost one that can be
// computed is, so an operator that is made only of others costs nothing.
struct Scope : vl_operator {
    Scope(const Operator &op, c10::ArrayRef<c10::IValue> given);
    ~Scope();
    Scope(const Scope &) = delete;
    Scope &operator=(const Scope &) = delete;

    // Runs a step now, or in the stream's order if that is capturing or held.
    void schedule(void (Evaluation::*step)()) const;
    void read(void *host, uint64_t address, uint64_t bytes);
    int64_t kept_elements();

    Scope *const outer;
    // An outer operator has launched kernels, so states say nothing of its temporaries. It alone
    // can be computed.
    const bool follows_launches;
    std::optional<void *> deferring_stream;
    std::shared_ptr<Evaluation> evaluation;
};

thread_local Scope *innermost;

std::optional<void *> stream_that_defers(c10::ArrayRef<c10::IValue> given) {
    if (!vl_model_may_defer()) return {};
    Tensors tensors;
    int32_t device = -1;
    for (const c10::IValue &argument : given) {
        collect_tensors(argument, tensors);
        if (argument.isDevice() && argument.toDevice().is_cuda())
            device = argument.toDevice().index();
    }
    const auto first = std::find_if(tensors.begin(), tensors.end(), is_on_device);
    void *stream = nullptr;
    aoti_torch_get_current_cuda_stream(first != tensors.end() ? first->get_device() : device,
                                       &stream);
    return vl_model_make_ready(stream) ? std::nullopt : std::optional(stream);
}

Scope::Scope(const Operator &op, c10::ArrayRef<c10::IValue> given)
    : vl_operator{}, outer(innermost),
      follows_launches(outer && (outer->launches || outer->follows_launches)),
      deferring_stream(stream_that_defers(given)),
      evaluation(std::make_shared<Evaluation>(op, given, deferring_stream.has_value())) {
    on_read = [](vl_operator *self, void *host, uint64_t address, uint64_t bytes) {
        static_cast<Scope *>(self)->read(host, address, bytes);
    };
    skips_uploads = op.is_copy && is_on_device(given[0].toTensor()) &&
                    given[1].toTensor().is_cpu() && !keeps_upload(given[0].toTensor());
    evaluation->initialises_weights = !outer && op.is_random && op.uses[0] == Use::overwritten &&
                                      is_inexact(given[0].toTensor().scalar_type());
    vl_model_set_operator(innermost = this);
}

Scope::~Scope() {
    if (outer) outer->launches += launches;
    vl_model_set_operator(innermost = outer);
}

void Scope::schedule(void (Evaluation::*step)()) const {
    if (!deferring_stream) return (*evaluation.*step)();
    using Step = std::function<void()>;
    vl_model_defer(
        *deferring_stream, [](void *kept) { (*static_cast<Step *>(kept))(); },
        [](void *kept) { delete static_cast<Step *>(kept); },
        new Step([kept = evaluation, step] { (*kept.*step)(); }));
}

// The count that this operator's kernels would have left, or all of its candidates.
int64_t Scope::kept_elements() {
    Scope *first = this;
    while (first->follows_launches) first = first->outer;
    if (const auto count = first->evaluation->kept_elements()) return *count;
    first->evaluation->note_guessed_size();
    vl_model_report_read(VL_READ_SIZE, all_are_kept);
    const at::Tensor input = parts_of(evaluation->arguments[0].toTensor()).back();
    const c10::IValue &dim = evaluation->op.argument(evaluation->arguments, "dim");
    if (evaluation->op.is("_coalesce")) return input.size(0);
    return dim.isInt() ? input.size(dim.toInt()) : input.numel();
}

void Scope::read(void *host, uint64_t address, uint64_t bytes) {
    if (!launches && !follows_launches) {
        Tensors tensors;
        for (const c10::IValue &argument : evaluation->arguments)
            collect_tensors(argument, tensors);
        const auto source = std::find_if(tensors.rbegin(), tensors.rend(), is_on_device);
        if (vl_model_peek(address, bytes, nullptr) == VL_COMPUTED) return;
        const Isolated isolated;
        return answer_read(host, address, bytes,
                           source == tensors.rend() ? at::kLong : source->scalar_type());
    }
    // The operator reads what its own kernels wrote: a count, or else a status, for which 0 is
    // good.
    Scope *sized = this, *first = this;
    while (!sized->evaluation->op.reads_its_size && sized->follows_launches) sized = sized->outer;
    while (first->follows_launches) first = first->outer;
    const int64_t answer = sized->evaluation->op.reads_its_size ? sized->kept_elements() : 0;
    memset(host, 0, bytes);
    memcpy(host, &answer, std::min<uint64_t>(bytes, sizeof answer));
    if (!sized->evaluation->op.reads_its_size) first->evaluation->note_answered_with_zeros();
}

#if TORCH_VERSION_MAJOR > 2 || TORCH_VERSION_MINOR >= 9
auto kernel_of(const c10::OperatorHandle &handle, c10::DispatchKey key) {
    return handle.getComputedKernelForDispatchKey(key);
}
#else // the table is private, so these releases are built with -fno-access-control
c10::KernelFunction kernel_of(const c10::OperatorHandle &handle, c10::DispatchKey key) {
    return handle.operatorDef_->op.lookup(c10::DispatchKeySet(key));
}
#endif

class Wrapper final : public c10::OperatorKernel {
  public:
    Wrapper(const c10::OperatorHandle &handle, c10::DispatchKey key, c10::DispatchKey cpu_key)
        : op(handle, cpu_key), real(kernel_of(handle, key)) {}

    void operator()(const c10::OperatorHandle &handle, c10::DispatchKeySet keys, Stack *stack) {
        if (!innermost) wrap_new_operators();
        earn_budget();
        const c10::ArrayRef<c10::IValue> on_stack = torch::jit::last(*stack, op.uses.size());
        const c10::SmallVector<c10::IValue, 8> given(on_stack.begin(), on_stack.end());
        Scope scope(op, given);
        if (scope.evaluation->updates_inputs() && !scope.follows_launches)
            scope.schedule(&Evaluation::save_updated_inputs);
        try {
            real.callBoxed(handle, keys, stack);
        } catch (const c10::Error &error) {
            if (std::string_view(error.what_without_backtrace()).find("INTERNAL ASSERT") !=
                std::string_view::npos)
                scope.evaluation->note_failed_assertion();
            throw;
        }

        const auto results = torch::jit::last(*stack, handle.schema().returns().size());
        for (const c10::IValue &result : results) {
            if (result.isTensor()) note_storage(result.toTensor());
        }
        // Any contents are right for new memory, whatever was skipped there before.
        if (op.leaves_undefined && !scope.deferring_stream) discard(results[0].toTensor(), {});
        if (!scope.launches || scope.follows_launches) return;
        if (op.returns_truth) {
            scope.launches = 0;
            stack->back() = scope.evaluation->truth();
            return;
        }
        scope.evaluation->note_outputs(given, results);
        if (op.runs_on_cpu || !scope.outer || !scope.outer->evaluation->op.runs_on_cpu) {
            scope.launches = 0; // otherwise they pass to the outer operator, which has a CPU form
            scope.schedule(scope.skips_uploads ? &Evaluation::skip_upload : &Evaluation::finish);
        }
    }

  private:
    const Operator op;
    const decltype(kernel_of(std::declval<c10::OperatorHandle>(), {})) real;
};

} // namespace

void wrap_kernel(const c10::OperatorHandle &handle, c10::DispatchKey key,
                 c10::DispatchKey cpu_key) {
    auto kernel =
        c10::KernelFunction::makeFromBoxedFunctor(std::make_unique<Wrapper>(handle, key, cpu_key));
    static auto &registrations = *new std::vector<c10::RegistrationHandleRAII>(); // never undone
    registrations.push_back(c10::Dispatcher::singleton().registerImpl(
        handle.operator_name(), key, std::move(kernel), {}, nullptr, "vramlab's simulator"));
}

} // namespace vramlab
