// One call of an operator, run again on the CPU for its values.
#ifndef VL_PYTORCH_EVALUATION_H
#define VL_PYTORCH_EVALUATION_H

#include "tensors.h"

#include <ATen/ThreadLocalState.h>

namespace vramlab {

// Our own work on the CPU must not reach the program's modes, hooks, autocast, profiler or
// warnings.
class Isolated {
  public:
    Isolated();

  private:
    at::ThreadLocalStateGuard state;
    c10::WarningUtils::WarningHandlerGuard warnings;
};

class Evaluation {
  public:
    // With `is_deferred`, it runs later, perhaps many times, and keeps no tensor alive.
    Evaluation(const Operator &op, c10::ArrayRef<c10::IValue> given, bool is_deferred);

    // Before the real operator, whose own copies may overwrite what it updates.
    bool updates_inputs() const { return std::count(is_saved.begin(), is_saved.end(), true); }
    void save_updated_inputs();
    // While it runs: how many elements it keeps. Nothing if that cannot be computed.
    std::optional<int64_t> kept_elements();
    void note_guessed_size() { guessed_its_size = true; }
    // It has read something of its kernels, and was given zeros.
    void note_answered_with_zeros() { was_given_zeros = true; }
    // One of its own assertions has failed, which may be for those zeros.
    void note_failed_assertion() const;
    // After it. This comes at once, even if the rest is deferred.
    void note_outputs(c10::ArrayRef<c10::IValue> given, c10::ArrayRef<c10::IValue> results);
    // Gives the outputs their values or their guesses. Throws if a GPU would have failed.
    void finish();
    // In place of that, for an operator whose answer is no tensor, but a truth value.
    bool truth();
    void skip_upload() { skip("an upload that was too large to keep"); }

    const Operator &op;
    Stack arguments;
    bool initialises_weights = false;

  private:
    struct Saved {
        State state;
        at::Tensor values;
    };
    enum class Outcome { pending, computed, skipped };

    Use use_of(size_t index) const;
    bool is_written(size_t index) const;
    bool may_change(size_t index) const;
    State inputs_state() const;
    bool is_affordable() const;
    std::optional<Stack> cpu_arguments(bool as_uniform);
    Tensors run_on_cpu(Stack stack);
    Tensors run_in_any_precision();
    bool compute_uniform();
    void compute();
    void skip(const char *cause);

    const bool is_deferred;
    uint64_t seed = 0;
    bool guessed_its_size = false, was_given_zeros = false;
    c10::SmallVector<bool, 16> is_saved; // by argument
    std::vector<Saved> saved;
    Tensors outputs; // the arguments that it writes, and then its other results

    Outcome outcome = Outcome::pending;
    State state;
    Tensors values;
    bool answer = false;
    std::exception_ptr failure;
};

} // namespace vramlab

#endif
