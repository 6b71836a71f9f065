// What the program is told of work that was skipped. Each guess is the case that takes the most
// memory, so that a pass holds for the real values too. Where no such case is known, there is no
// guess.
#ifndef VL_PYTORCH_GUESSES_H
#define VL_PYTORCH_GUESSES_H

#include "tensors.h"

namespace vramlab {

extern const char all_are_kept[], tensors_differ[], own_checks_pass[];

// By a guess's cause.
vl_read_kind kind_of(const char *cause);

bool may_guess(const Operator &op, const Tensors &outputs);
// Gives values to those outputs of a skipped operator that decisions and sizes follow. The outputs
// are already uncomputed.
void guess_outputs(const Operator &op, const Stack &arguments, const Tensors &outputs,
                   bool guessed_its_size);
// Whether the operator only asks if guessed tokens equal something, which is guessed too.
bool compares_tokens(const Operator &op, State inputs);

// What follows from guessed tokens is itself a token only if it is an integer and no count.
State state_of_output(const Operator &op, const at::Tensor &output, State inputs);
// Of two guesses, the one whose cause what follows from both should keep.
bool outranks(const char *cause, const char *other);

// The program has copied these bytes, of this type, to the host.
void answer_read(void *host, uint64_t address, uint64_t bytes, at::ScalarType type);

} // namespace vramlab

#endif
