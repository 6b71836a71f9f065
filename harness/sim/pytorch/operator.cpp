#include "operator.h"

#include "substitutes.h"

namespace vramlab {
namespace {

// In-place forms whose result does not depend on what `self` held.
constexpr std::string_view overwriting =
    "copy fill zero normal uniform random bernoulli exponential cauchy log_normal geometric "
    "_foreach_zero _foreach_copy record_stream";

bool name_holds(const std::string &name, std::initializer_list<const char *> parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](const char *part) { return name.find(part) != std::string::npos; });
}

bool has_cpu_kernel(const c10::OperatorHandle &handle, c10::DispatchKey cpu_key) {
    return handle.hasKernelForDispatchKey(cpu_key) ||
           handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeExplicitAutograd) ||
           handle.hasKernelForDispatchKey(
               c10::DispatchKey::CompositeExplicitAutogradNonFunctional) ||
           handle.hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
}

Use use_of(const Operator &op, const c10::Argument &argument) {
    if (op.substitute && is_listed(argument.name(), op.substitute->unused)) return Use::unused;
    if (argument.alias_info() && argument.alias_info()->isWrite())
        return argument.is_out() || op.is(overwriting) ? Use::overwritten : Use::updated;
    const bool is_statistic = is_listed(argument.name(), "running_mean running_var");
    return is_statistic && !name_holds(op.name, {"backward", "no_"}) ? Use::statistic : Use::read;
}

} // namespace

bool is_listed(std::string_view word, std::string_view list) {
    for (size_t start = 0; start < list.size();) {
        const size_t end = std::min(list.find(' ', start), list.size());
        if (list.substr(start, end - start) == word) return true;
        start = end + 1;
    }
    return false;
}

Stack call(const char *name, const char *overload, Stack arguments) {
    const std::string full_name = std::string("aten::") + name;
    c10::Dispatcher::singleton()
        .findSchemaOrThrow(full_name.c_str(), overload)
        .callBoxed(arguments);
    return arguments;
}

Operator::Operator(const c10::OperatorHandle &described, c10::DispatchKey cpu_key)
    : handle(described) {
    const c10::FunctionSchema &schema = handle.schema();
    is_builtin = schema.name().rfind("aten::", 0) == 0;
    name = schema.name().substr(schema.name().rfind(':') + 1);
    if (name.back() == '_') name.pop_back();
    const bool has_out = !schema.arguments().empty() && schema.arguments().back().is_out();
    substitute = is_builtin && !has_out ? find_substitute(name) : nullptr;

    bool takes_generator = false;
    for (const c10::Argument &argument : schema.arguments()) {
        uses.push_back(use_of(*this, argument));
        takes_generator |= argument.name() == "generator";
    }
    returns_truth = schema.returns().size() == 1 &&
                    schema.returns()[0].type()->kind() == c10::TypeKind::BoolType;

    is_random = handle.hasTag(at::Tag::nondeterministic_seeded);
    // With no generator to give it, it would draw from the program's own sequence for the CPU.
    runs_on_cpu =
        substitute || (has_cpu_kernel(handle, cpu_key) && (!is_random || takes_generator));
    is_copy = is("copy");
    is_pointwise = is_copy || is("fill") || (handle.hasTag(at::Tag::pointwise) && !is_random);
    contracts = name_holds(name, {"mm", "matmul", "conv", "attention", "rnn", "linalg", "dist",
                                  "solve", "cholesky", "linear", "transformer"}) &&
                !name_holds(name, {"cumm", "gamma", "upsample", "convert", "norm"});
    takes_lists = name_holds(name, {"_foreach", "_fused_ada", "_fused_sgd"});
    leaves_undefined = is("empty empty_strided");
    counts_truths = is("sum cumsum count_nonzero nonzero copy");
    reads_its_size = is("nonzero _unique _unique2 unique_dim unique_consecutive "
                        "unique_dim_consecutive _coalesce");
    may_read_a_size = !is_builtin || cpu_key != c10::DispatchKey::CPU || // a sparse tensor's count
                      handle.hasTag(at::Tag::dynamic_output_shape);
    refused = "PyTorch's " + name + ", which the CPU cannot compute";
    skipped =
        runs_on_cpu ? "PyTorch's " + name + ", which was too large to run on the CPU" : refused;
}

bool Operator::is(std::string_view names) const { return is_builtin && is_listed(name, names); }

const c10::IValue &Operator::argument(const Stack &arguments, std::string_view wanted) const {
    static const c10::IValue none;
    const auto &declared = handle.schema().arguments();
    for (size_t i = 0; i < declared.size(); i++) {
        if (declared[i].name() == wanted) return arguments[i];
    }
    return none;
}

} // namespace vramlab
