#include "guesses.h"

#include "budget.h"

#include <atomic>
#include <cmath>
#include <numeric>

namespace vramlab {

// Each of these ends the sentence "It was guessed that ...".
const char all_are_kept[] = "every candidate is kept";
const char tensors_differ[] = "two tensors differ";
const char own_checks_pass[] = "an operator's check of its own results passes";

namespace {

const char numbers_are_finite[] = "numbers such as a loss are finite";
const char nothing_overflows[] = "nothing overflows";
const char nothing_is_singular[] = "no matrix is singular";
// Two causes with one text: of the tokens themselves, and of what was concluded from them.
const char tokens[] = "no token is the end token";
const char no_end_token[] = "no token is the end token";
const char choices_are_even[] = "choices, such as of experts, are spread evenly";

constexpr std::string_view overflow_check = "_amp_foreach_non_finite_check_and_unscale";
// A comparison with more than this checks for overflow, and does not select.
constexpr double overflow_threshold = 1e3;
// A test that values lie within this of each other must not pass on a guess.
constexpr double widest_tolerance = 0.1;
// More candidates than any model has experts.
constexpr int64_t fewest_tokens = 1024;
constexpr int64_t most_sorted = 1 << 18, fewest_in_an_image = 1024;

void fill(const at::Tensor &output, int64_t value, State state) {
    if (!is_on_device(output) ||
        (output.numel() > most_elements && !output.is_non_overlapping_and_dense()))
        return;
    store(output, empty_on_cpu({}, at::kLong).fill_(value), state);
}

// One side of a comparison, if it is a single known number.
std::optional<double> threshold_of(const c10::IValue &side) {
    if (side.isScalar() && !side.isComplexDouble()) return side.toScalar().toDouble();
    if (!side.isTensor() || side.toTensor().is_complex() ||
        state_of(side.toTensor()).level == VL_UNCOMPUTED)
        return {};
    const at::Tensor value = fetch_if_uniform(side.toTensor());
    return value.defined() ? std::optional(value.item<double>()) : std::nullopt;
}

bool are_one_tensor(const c10::IValue &left, const c10::IValue &right) {
    if (!left.isTensor() || !right.isTensor()) return false;
    const at::Tensor &a = left.toTensor(), &b = right.toTensor();
    return a.has_storage() && b.has_storage() && a.storage().data() == b.storage().data() &&
           a.storage_offset() == b.storage_offset() && a.sizes() == b.sizes() &&
           a.strides() == b.strides();
}

bool holds_floats(const c10::IValue &side) {
    return side.isTensor() && is_inexact(side.toTensor().scalar_type());
}

void guess_equality(const Operator &op, const Stack &arguments, const at::Tensor &output) {
    const bool if_unequal = op.is("ne") || op.argument(arguments, "invert") == c10::IValue(true);
    const auto threshold = threshold_of(arguments[1]);
    State inputs;
    for (size_t i = 0; i < 2; i++)
        inputs =
            arguments[i].isTensor() ? worse(inputs, state_of(arguments[i].toTensor())) : inputs;
    if (are_one_tensor(arguments[0], arguments[1]))
        fill(output, !if_unequal, {VL_GUESSED, nothing_overflows});
    else if (threshold && !std::isfinite(*threshold))
        fill(output, if_unequal, {VL_GUESSED, nothing_overflows});
    else if (compares_tokens(op, inputs))
        fill(output, if_unequal, {VL_GUESSED, no_end_token});
    else if (output.numel() > 1 || !holds_floats(arguments[0]))
        fill(output, if_unequal, {VL_UNDECIDED, all_are_kept});
}

// One comparison that decides a branch is not guessed: either branch may take the more memory.
void guess_order(const Operator &op, const Stack &arguments, const at::Tensor &output) {
    if (!holds_floats(arguments[0]) && !holds_floats(arguments[1])) return;
    const auto on_the_right = threshold_of(arguments[1]);
    const auto threshold = on_the_right ? on_the_right : threshold_of(arguments[0]);
    const bool asks_if_above = op.is("gt ge") == (on_the_right || !threshold);
    const bool checks_range = threshold && std::abs(*threshold) >= overflow_threshold;
    const bool holds = checks_range ? asks_if_above == (*threshold < 0)
                                    : asks_if_above || threshold.value_or(0) > widest_tolerance;
    if (checks_range && (output.numel() == 1 || std::isinf(*threshold)))
        fill(output, holds, {VL_GUESSED, nothing_overflows});
    else if (output.numel() > 1)
        fill(output, holds, {VL_UNDECIDED, all_are_kept});
}

uint64_t next_random() {
    static std::atomic<uint64_t> counter;
    return vl_mix(counter += 0x9e3779b97f4a7c15U);
}

// Each row gets distinct indices. Special tokens lie at either end of a vocabulary, so a choice of
// few among many stays in its middle half.
void guess_choice(const Operator &op, const Stack &arguments, const at::Tensor &indices) {
    if (!is_on_device(indices) || indices.scalar_type() != at::kLong || !indices.numel() ||
        indices.numel() > (op.is("sort") ? most_sorted : medium_elements))
        return;
    const at::Tensor &input = arguments[0].toTensor();
    const c10::IValue &given = op.argument(arguments, "dim");
    const int64_t dim = given.isInt() ? given.toInt() : -1;
    const int64_t candidates = given.isInt() && input.dim() ? input.size(dim) : input.numel();
    const bool picks_several = op.is("topk sort") && indices.dim();
    const int64_t picks = picks_several ? indices.size(dim) : 1;
    const bool picks_tokens =
        2 * picks <= candidates && (candidates >= fewest_tokens || indices.numel() < candidates);
    const int64_t first = picks_tokens ? candidates / 4 : 0;
    const int64_t range = picks_tokens ? (candidates + 1) / 2 : candidates;

    const at::Tensor chosen = empty_on_cpu({indices.numel() / picks, picks}, at::kLong);
    auto *next = static_cast<int64_t *>(chosen.mutable_data_ptr());
    for (int64_t row = 0; row < chosen.size(0); row++) {
        auto index = static_cast<int64_t>(next_random() % range);
        auto step = static_cast<int64_t>(next_random() % range);
        while (picks > 1 && std::gcd(step, range) != 1) step++;
        for (int64_t i = 0; i < picks; i++, index = (index + step) % range) *next++ = first + index;
    }
    at::DimVector sizes(indices.sizes());
    if (picks_several) std::swap(sizes[c10::maybe_wrap_dim(dim, indices.dim())], sizes.back());
    store(indices, picks_several ? chosen.view(sizes).transpose(dim, -1) : chosen.view(sizes),
          {VL_GUESSED, picks_tokens ? tokens : choices_are_even});
}

// An operator of another library that keeps some of its candidates gives their indices.
void guess_kept_indices(const at::Tensor &output) {
    if (!is_on_device(output) || output.scalar_type() != at::kLong || output.dim() != 1 ||
        output.numel() > most_elements)
        return;
    const at::Tensor all = empty_on_cpu(output.sizes(), at::kLong);
    auto *first = static_cast<int64_t *>(all.mutable_data_ptr());
    std::iota(first, first + all.numel(), 0);
    store(output, all, {VL_GUESSED, all_are_kept});
}

void guess_all_positions(const at::Tensor &input, const at::Tensor &output) {
    if (output.numel() <= most_elements && output.size(0) == input.numel())
        store(output, empty_on_cpu(input.sizes(), at::kBool).fill_(true).nonzero(),
              {VL_GUESSED, all_are_kept});
}

// It falls with each read, so that a loop which waits for convergence ends, and one which keeps its
// best model keeps each.
double next_number() {
    static std::atomic<int64_t> reads;
    return std::max(0.99 * std::pow(0.999, reads++), 1e-30);
}

void write_numbers(char *host, uint64_t bytes, at::ScalarType type) {
    if (type == at::kComplexHalf || type == at::kComplexFloat || type == at::kComplexDouble)
        type = c10::toRealValueType(type);
    const uint64_t width = c10::elementSize(type);
    const at::Tensor one =
        empty_on_cpu({}, at::kDouble).fill_(bytes == width ? next_number() : 0.99);
    const at::Tensor element = one.to(type);
    memcpy(host, element.const_data_ptr(), std::min(width, bytes));
    for (uint64_t done = width; done < bytes; done *= 2)
        memcpy(host + done, host, std::min(done, bytes - done));
}

} // namespace

vl_read_kind kind_of(const char *cause) {
    if (cause == numbers_are_finite) return VL_READ_NUMBER;
    if (cause == nothing_overflows || cause == nothing_is_singular || cause == own_checks_pass)
        return VL_READ_NO_OVERFLOW;
    return cause == all_are_kept ? VL_READ_SIZE : VL_READ_CHOICE;
}

bool compares_tokens(const Operator &op, State inputs) {
    return inputs.level == VL_GUESSED && inputs.cause == tokens && op.is("eq ne isin");
}

State state_of_output(const Operator &op, const at::Tensor &output, State inputs) {
    const bool is_token = c10::isIntegralType(output.scalar_type(), false) &&
                          !op.is("sum cumsum count_nonzero nonzero max min amax amin");
    return inputs.cause == tokens && !is_token ? State{inputs.level, no_end_token} : inputs;
}

bool outranks(const char *cause, const char *other) {
    return std::pair(kind_of(cause), cause == tokens) > std::pair(kind_of(other), other == tokens);
}

bool may_guess(const Operator &op, const Tensors &outputs) {
    return !outputs.empty() && is_on_device(outputs.back()) &&
           (!is_inexact(outputs.back().scalar_type()) || op.is(overflow_check));
}

void guess_outputs(const Operator &op, const Stack &arguments, const Tensors &outputs,
                   bool guessed_its_size) {
    const at::Tensor &last = outputs.back();
    if (op.is("eq ne isin")) {
        guess_equality(op, arguments, last);
    } else if (op.is("gt ge lt le")) {
        guess_order(op, arguments, last);
    } else if (op.is("isnan isinf isposinf isneginf") || op.is(overflow_check)) {
        fill(last, 0, {VL_GUESSED, nothing_overflows});
    } else if (op.is("argmax argmin") ||
               (outputs.size() == 2 && op.is("max min topk sort kthvalue median nanmedian mode"))) {
        if (holds_floats(arguments[0])) guess_choice(op, arguments, last);
    } else if (guessed_its_size && !op.is_builtin) {
        guess_kept_indices(last);
    } else if (op.is("nonzero")) {
        guess_all_positions(arguments[0].toTensor(), last);
    } else if (const auto &results = op.handle.schema().returns();
               !results.empty() && results.back().name() == "info") {
        fill(last, 0, {VL_GUESSED, nothing_is_singular});
    }
}

void answer_read(void *host, uint64_t address, uint64_t bytes, at::ScalarType type) {
    const bool is_image =
        type != at::kBool && c10::elementSize(type) <= 2 && bytes >= fewest_in_an_image;
    State reported;
    for (uint64_t done = 0; done < bytes;) {
        const vl_value_run run = vl_model_first_run(address + done, bytes - done);
        State state = {run.state, run.cause};
        if (run.state == VL_UNCOMPUTED && (is_inexact(type) || is_image)) {
            write_numbers(static_cast<char *>(host) + done, run.bytes, type);
            state = {VL_GUESSED, numbers_are_finite};
        }
        reported = worse(reported, state);
        done += run.bytes;
    }
    if (reported.level == VL_UNCOMPUTED)
        vl_model_report_read(VL_READ_UNCOMPUTED, reported.cause);
    else if (reported.level != VL_COMPUTED)
        vl_model_report_read(kind_of(reported.cause), reported.cause);
}

} // namespace vramlab
