#include "evaluation.h"

#include "budget.h"
#include "guesses.h"
#include "substitutes.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Context.h>

#include <atomic>
#include <thread>

namespace vramlab {
namespace {

struct SilentWarnings : c10::WarningHandler {
    void process(const c10::Warning &) override {}
};

const at::ThreadLocalState &state_of_a_new_thread() {
    static const at::ThreadLocalState *const state = [] {
        const at::ThreadLocalState *found = nullptr;
        std::thread([&] { found = new at::ThreadLocalState(); }).join();
        return found;
    }();
    return *state;
}

c10::WarningHandler *silence() {
    static auto *const handler = new SilentWarnings();
    return handler;
}

// Equal states of the device's generator give equal numbers, as they do on a GPU.
uint64_t seed_for(const Operator &op, const Stack &arguments) {
    const c10::IValue &given = op.argument(arguments, "generator");
    at::Device device(at::kCUDA);
    for (const c10::IValue &argument : arguments) {
        if (argument.isTensor() && is_on_device(argument.toTensor()))
            device = argument.toTensor().device();
    }
    const at::Generator generator = given.isGenerator() && given.toGenerator().defined()
                                        ? given.toGenerator()
                                        : at::globalContext().defaultGenerator(device);
    if (!generator.device().is_cuda()) return 0; // the real operator refuses it
    return vl_mix(vl_mix(generator.current_seed()) + generator.get_offset());
}

bool is_reduced(at::ScalarType type) { return type == at::kHalf || type == at::kBFloat16; }

// The CPU lacks some operators in reduced precision, and is very slow at others.
Stack in_single_precision(const Operator &op, Stack stack) {
    const auto &declared = op.handle.schema().arguments();
    for (size_t i = 0; i < declared.size(); i++) {
        const std::string &name = declared[i].name();
        if (name == "half_to_float") stack[i] = false;
        if (stack[i].isInt() && is_listed(name, "dtype input_dtype out_dtype") &&
            is_reduced(stack[i].toScalarType()))
            stack[i] = at::kFloat;
        stack[i] = map_tensors(stack[i], [](const at::Tensor &tensor) {
            return is_reduced(tensor.scalar_type()) ? tensor.to(at::kFloat) : tensor;
        });
    }
    return stack;
}

// The errors that a kernel would have met too, and reported with an assertion.
bool would_assert(const Operator &op, const c10::Error &error) {
    const std::string_view message = error.what_without_backtrace();
    return op.is("_assert_async") || message.find("out of bounds") != std::string_view::npos ||
           message.find("index out of range") != std::string_view::npos;
}

bool shares_storage(const at::Tensor &one, const at::Tensor &other) {
    return one.defined() && other.defined() && one.has_storage() && other.has_storage() &&
           one.storage().is_alias_of(other.storage());
}

void resize_like(const at::Tensor &output, const at::Tensor &values) {
    if (output.layout() != values.layout() || output.is_nested()) return;
    const auto to = parts_of(output), from = parts_of(values);
    for (size_t i = 0; i < to.size(); i++) {
        if (to[i].numel() == from[i].numel()) continue;
        // A sparse tensor's parts may be views that refuse it.
        to[i].unsafeGetTensorImpl()->set_allow_tensor_metadata_change(true);
        to[i].resize_(from[i].sizes());
    }
}

} // namespace

Isolated::Isolated() : state(state_of_a_new_thread()), warnings(silence()) {}

Evaluation::Evaluation(const Operator &op, c10::ArrayRef<c10::IValue> given, bool is_deferred)
    : op(op), arguments(given.begin(), given.end()), is_deferred(is_deferred) {
    if (op.is_random && op.runs_on_cpu && !is_deferred) seed = seed_for(op, arguments);
    for (size_t i = 0; i < arguments.size(); i++) is_saved.push_back(may_change(i));
    for (size_t i = 0; is_deferred && i < arguments.size(); i++) {
        const bool is_generator = arguments[i].isGenerator();
        arguments[i] = is_generator ? c10::IValue() : map_tensors(arguments[i], unowned);
    }
}

Use Evaluation::use_of(size_t index) const {
    if (op.uses[index] != Use::statistic) return op.uses[index];
    const c10::IValue &training = op.argument(arguments, "training");
    return training.isBool() && !training.toBool() ? Use::read : Use::updated;
}

bool Evaluation::is_written(size_t index) const {
    return use_of(index) == Use::updated || use_of(index) == Use::overwritten;
}

// The operators that it calls may overwrite an input that is also given as an output.
bool Evaluation::may_change(size_t index) const {
    if (use_of(index) != Use::read || op.is_pointwise || !arguments[index].isTensor())
        return use_of(index) == Use::updated;
    for (size_t i = 0; i < arguments.size(); i++) {
        if (op.uses[i] == Use::overwritten && arguments[i].isTensor() &&
            shares_storage(arguments[i].toTensor(), arguments[index].toTensor()))
            return true;
    }
    return false;
}

void Evaluation::save_updated_inputs() {
    Tensors updated;
    for (size_t i = 0; i < arguments.size(); i++) {
        if (is_saved[i]) collect_tensors(arguments[i], updated);
    }
    saved.clear();
    bool is_needed = op.runs_on_cpu;
    for (const at::Tensor &tensor : updated) {
        if (!tensor.defined()) continue;
        saved.push_back({state_of(tensor), {}});
        is_needed &= saved.back().state.level != VL_UNCOMPUTED;
    }
    if (!is_needed || op.is_pointwise) return; // a pointwise operator copies nothing
    const Isolated isolated;
    auto next = saved.begin();
    for (const at::Tensor &tensor : updated) {
        if (!tensor.defined()) continue;
        if (is_within_bounds(op, tensor)) next->values = fetch(tensor);
        ++next;
    }
}

State Evaluation::inputs_state() const {
    State worst;
    for (const Saved &input : saved) worst = worse(worst, input.state);
    Tensors inputs;
    for (size_t i = 0; i < arguments.size(); i++) {
        if (use_of(i) == Use::read) collect_tensors(arguments[i], inputs);
    }
    for (size_t i = 0; i < inputs.size() && worst.level != VL_UNCOMPUTED; i++)
        worst = worse(worst, state_of(inputs[i]));
    return worst;
}

bool Evaluation::is_affordable() const {
    Tensors tensors = outputs;
    for (size_t i = 0; i < arguments.size(); i++) {
        if (use_of(i) == Use::read || (use_of(i) == Use::updated && outputs.empty()))
            collect_tensors(arguments[i], tensors);
    }
    if (initialises_weights && outputs.at(0).numel() > medium_elements) return false;
    return spend_budget(op, tensors);
}

// With `as_uniform`, each tensor is one element, and there is nothing unless all can be.
std::optional<Stack> Evaluation::cpu_arguments(bool as_uniform) {
    static std::atomic<uint64_t> replays;
    const auto &declared = op.handle.schema().arguments();
    auto next_saved = saved.begin();
    bool is_whole = true;
    Stack stack;
    for (size_t i = 0; i < arguments.size(); i++) {
        const Use use = use_of(i);
        const auto to_cpu = [&](const at::Tensor &tensor) {
            const at::Tensor kept = is_saved[i] ? (next_saved++)->values : at::Tensor();
            if (use == Use::overwritten && tensor.layout() == at::kStrided)
                return as_uniform
                           ? empty_on_cpu(at::DimVector(tensor.dim(), 1), tensor.scalar_type())
                           : empty_on_cpu(tensor.sizes(), tensor.scalar_type());
            at::Tensor copy = as_uniform       ? fetch_if_uniform(tensor)
                              : kept.defined() ? kept.clone()
                                               : fetch(tensor);
            is_whole &= copy.defined();
            if (is_whole && op.counts_truths && copy.scalar_type() == at::kBool &&
                state.level == VL_GUESSED && state_of(tensor).level == VL_UNDECIDED)
                copy = empty_on_cpu(copy.sizes(), at::kBool).fill_(true);
            return copy;
        };
        if (use == Use::unused)
            stack.emplace_back();
        else if (arguments[i].isDevice())
            stack.emplace_back(at::Device(at::kCPU));
        else if (declared[i].name() == "generator")
            stack.emplace_back(at::detail::createCPUGenerator(is_deferred ? ++replays : seed));
        else
            stack.push_back(map_tensors(arguments[i], to_cpu));
        if (!is_whole) return {};
    }
    if (op.substitute && op.is_random)
        stack.emplace_back(at::detail::createCPUGenerator(is_deferred ? ++replays : seed));
    return stack;
}

Tensors Evaluation::run_on_cpu(Stack stack) {
    Tensors found;
    for (size_t i = 0; i < op.uses.size(); i++) {
        if (is_written(i)) collect_tensors(stack[i], found);
    }
    if (op.substitute) {
        const Tensors results = op.substitute->run({op, stack});
        found.insert(found.end(), results.begin(), results.end());
        return found;
    }
    op.handle.callBoxed(stack);
    answer = op.returns_truth && stack[0].toBool();
    for (size_t i = 0; i < stack.size(); i++) {
        if (!op.handle.schema().returns()[i].alias_info()) collect_tensors(stack[i], found);
    }
    return found;
}

Tensors Evaluation::run_in_any_precision() {
    if (!op.contracts) {
        try {
            return run_on_cpu(cpu_arguments(false).value());
        } catch (const c10::Error &error) {
            if (would_assert(op, error)) throw;
        }
    }
    return run_on_cpu(in_single_precision(op, cpu_arguments(false).value()));
}

// A large tensor of one value, such as a mask of ones or a guess, costs one element.
bool Evaluation::compute_uniform() {
    if (outputs.size() != 1 || !is_on_device(outputs[0]) || outputs[0].layout() != at::kStrided ||
        !arguments[0].isTensor())
        return false;
    const int64_t given = arguments[0].toTensor().numel(), made = outputs[0].numel();
    const bool adds = op.is("sum count_nonzero") && !is_inexact(outputs[0].scalar_type());
    if (std::max(given, made) <= medium_elements || !made ||
        !(op.is_pointwise || adds || op.is("any all max min amax amin")))
        return false;
    std::optional<Stack> stack = cpu_arguments(true);
    if (!stack) return false;
    values = run_on_cpu(std::move(*stack));
    if (adds) values[0] = values[0].mul(given / made);
    const bool is_one_byte = values[0].element_size() == 1 || !values[0].ne(0).item<bool>();
    return (is_one_byte && outputs[0].is_non_overlapping_and_dense()) || made <= medium_elements ||
           spend_budget(op, outputs);
}

void Evaluation::compute() {
    outcome = Outcome::skipped;
    failure = nullptr;
    state = inputs_state();
    if (state.level == VL_UNCOMPUTED || compares_tokens(op, state)) return;
    const State inputs = state;
    const bool makes_truths =
        !outputs.empty() && outputs[0].defined() && outputs[0].scalar_type() == at::kBool;
    if (state.level == VL_UNDECIDED && op.counts_truths && !makes_truths) state.level = VL_GUESSED;
    const char *cause = op.skipped.c_str();
    try {
        const Isolated isolated;
        if (op.runs_on_cpu && compute_uniform()) {
            outcome = Outcome::computed;
        } else if (op.runs_on_cpu && is_affordable()) {
            values = run_in_any_precision();
            outcome = Outcome::computed;
        }
    } catch (const c10::LinAlgError &) {
        failure = std::current_exception();
    } catch (const c10::Error &error) {
        if (would_assert(op, error))
            failure = std::make_exception_ptr(
                c10::Error(std::string("CUDA error: device-side assert triggered: ") +
                               error.what_without_backtrace(),
                           nullptr));
        cause = op.refused.c_str();
    }
    if (inputs.level != VL_COMPUTED) failure = nullptr;
    if (outcome == Outcome::skipped) state = {VL_UNCOMPUTED, cause};
}

std::optional<int64_t> Evaluation::kept_elements() {
    if (outcome == Outcome::pending) compute();
    if (outcome == Outcome::skipped || values.empty() || !values[0].defined()) return {};
    if (state.level != VL_COMPUTED)
        vl_model_report_read(kind_of(state.cause) < VL_READ_CHOICE ? kind_of(state.cause)
                                                                   : VL_READ_SIZE,
                             state.cause);
    const c10::IValue &dim = op.argument(arguments, "dim");
    const at::Tensor kept = parts_of(values[0]).back();
    return kept.dim() ? kept.size(op.is_builtin && dim.isInt() ? dim.toInt() : 0) : 1;
}

void Evaluation::note_outputs(c10::ArrayRef<c10::IValue> given,
                              c10::ArrayRef<c10::IValue> results) {
    Tensors inputs;
    for (size_t i = 0; i < given.size(); i++)
        collect_tensors(given[i], is_written(i) ? outputs : inputs);
    const size_t written = outputs.size();
    for (size_t i = 0; i < results.size(); i++) {
        if (!op.handle.schema().returns()[i].alias_info()) collect_tensors(results[i], outputs);
    }
    for (size_t i = 0; i < outputs.size(); i++) {
        const auto is_shared = [&](const at::Tensor &input) {
            return shares_storage(input, outputs[i]);
        };
        // An operator may hand one of its inputs back, unchanged.
        if (!is_on_device(outputs[i]) ||
            (i >= written && std::any_of(inputs.begin(), inputs.end(), is_shared)))
            outputs[i] = at::Tensor();
        else if (is_deferred)
            outputs[i] = unowned(outputs[i]);
    }
}

bool Evaluation::truth() {
    compute();
    if (outcome == Outcome::skipped) state = {VL_GUESSED, tensors_differ};
    if (state.level != VL_COMPUTED) vl_model_report_read(kind_of(state.cause), state.cause);
    return outcome == Outcome::computed && answer;
}

void Evaluation::skip(const char *cause) {
    for (const at::Tensor &output : outputs) discard(output, {VL_UNCOMPUTED, cause});
}

void Evaluation::note_failed_assertion() const {
    if (was_given_zeros) vl_model_report_read(VL_READ_UNCOMPUTED, op.refused.c_str());
}

void Evaluation::finish() {
    const bool may_have_wrong_size =
        outcome == Outcome::computed || (was_given_zeros && op.may_read_a_size);
    if (outcome == Outcome::pending) compute();
    if (outcome == Outcome::skipped && was_given_zeros) {
        if (op.may_read_a_size)
            vl_model_report_read(VL_READ_UNCOMPUTED, state.cause);
        else
            vl_model_report_read(kind_of(own_checks_pass), own_checks_pass);
    }
    if (outcome == Outcome::skipped) {
        skip(state.level == VL_UNCOMPUTED ? state.cause : op.skipped.c_str());
        if (may_guess(op, outputs)) { // most operators are spared the cost of isolation
            const Isolated isolated;
            guess_outputs(op, arguments, outputs, guessed_its_size);
        }
    } else {
        const Isolated isolated;
        values.resize(outputs.size());
        for (size_t i = 0; i < outputs.size(); i++) {
            if (!outputs[i].defined()) continue;
            // What it read may have meant something else, such as a count of true elements.
            if (may_have_wrong_size && values[i].defined()) resize_like(outputs[i], values[i]);
            const bool fills = values[i].defined() && values[i].numel() != outputs[i].numel();
            if ((fills && outputs.size() > 1) ||
                !store(outputs[i], values[i], state_of_output(op, outputs[i], state)))
                discard(outputs[i], {VL_UNCOMPUTED, op.refused.c_str()});
        }
    }
    outcome = Outcome::pending;
    values.clear();
    if (failure && !is_deferred) std::rethrow_exception(failure);
}

} // namespace vramlab
