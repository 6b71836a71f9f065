#include "substitutes.h"

#include <torch/csrc/autograd/autograd.h>

#include <cmath>

namespace vramlab {
namespace {

Tensors tensors_of(const Stack &results) {
    Tensors found;
    for (const c10::IValue &result : results) collect_tensors(result, found);
    return found;
}

// Makes `inputs` leaves, runs `forward`, and returns a gradient for each of them.
Tensors gradients(const Tensors &inputs, const Tensors &incoming,
                  c10::function_ref<Tensors()> forward) {
    Tensors leaves, roots, seeds;
    for (const at::Tensor &input : inputs) {
        if (input.defined()) leaves.push_back(input.requires_grad_(true));
    }
    const Tensors outputs = forward();
    for (size_t i = 0; i < incoming.size(); i++) {
        if (!incoming[i].defined()) continue;
        roots.push_back(outputs.at(i));
        seeds.push_back(incoming[i]);
    }
    const Tensors found = torch::autograd::grad(roots, leaves, seeds, false, false, true);
    Tensors results;
    auto next = found.begin();
    for (const at::Tensor &input : inputs) {
        const at::Tensor gradient = input.defined() ? *next++ : input;
        results.push_back(gradient.defined() || !input.defined() ? gradient
                                                                 : input.new_zeros(input.sizes()));
    }
    return results;
}

Tensors attention(const Arguments &given) {
    TORCH_CHECK(given["dropout_p"].toDouble() == 0, "the backward pass could not repeat the mask");
    const at::Tensor query = given.tensor("query"), key = given.tensor("key");
    at::Tensor bias = given.tensor("attn_bias");
    if (given["is_causal"].toBool()) {
        // FlashAttention aligns the mask with the last key, and the others with the first.
        const bool is_flash = given.op.name.find("flash") != std::string::npos;
        const at::Tensor causal = query.new_full({query.size(-2), key.size(-2)}, -INFINITY)
                                      .triu(1 + (is_flash ? key.size(-2) - query.size(-2) : 0));
        bias = bias.defined() ? bias.add(causal) : causal;
    }
    const int64_t group = query.size(-3) / key.size(-3);
    const double scale = given["scale"].isDouble() ? given["scale"].toDouble()
                                                   : 1 / std::sqrt(double(query.size(-1)));
    at::Tensor scores = query.matmul(key.repeat_interleave(group, -3).mT()).mul(scale);
    if (bias.defined()) scores = scores.add(bias);
    const at::Tensor all_masked = scores.isneginf().all(-1, true);
    const at::Tensor weights =
        scores.masked_fill(all_masked, 0).softmax(-1).masked_fill(all_masked, 0);
    return {weights.matmul(given.tensor("value").repeat_interleave(group, -3))};
}

Tensors attention_backward(const Arguments &given) {
    return gradients({given.tensor("query"), given.tensor("key"), given.tensor("value"),
                      given.tensor("attn_bias")},
                     {given.stack[0].toTensor()}, [&] { return attention(given); });
}

Tensors recurrent(const Arguments &given) {
    static const char *const modes[] = {"rnn_relu", "rnn_tanh", "lstm", "gru"};
    TORCH_CHECK(!given["train"].toBool() || given["dropout"].toDouble() == 0 ||
                    given["num_layers"].toInt() == 1,
                "the backward pass could not repeat the mask");
    const std::vector<int64_t> batch_sizes = given["batch_sizes"].toIntVector();
    const bool is_packed = !batch_sizes.empty(), has_cell = given.tensor("cx").defined();
    Stack stack = {given["input"]};
    if (is_packed) {
        const at::Tensor sizes =
            empty_on_cpu({static_cast<int64_t>(batch_sizes.size())}, at::kLong);
        memcpy(sizes.mutable_data_ptr(), batch_sizes.data(), sizes.nbytes());
        stack.emplace_back(sizes);
    }
    stack.push_back(has_cell ? Tensors{given.tensor("hx"), given.tensor("cx")} : given["hx"]);
    const bool has_biases = given["weight_stride0"].toInt() >= 4;
    torch::jit::push(stack, given["weight"], has_biases, given["num_layers"], 0.0, given["train"],
                     given["bidirectional"]);
    if (!is_packed) stack.push_back(given["batch_first"]);
    return tensors_of(call(modes[given["mode"].toInt() & 3], is_packed ? "data" : "input", stack));
}

Tensors recurrent_backward(const Arguments &given) {
    Tensors inputs = {given.tensor("input"), given.tensor("hx"), given.tensor("cx")};
    collect_tensors(given["weight"], inputs);
    const at::Tensor grad_cy = inputs[2].defined() ? given.tensor("grad_cy") : at::Tensor();
    return gradients(inputs, {given.tensor("grad_output"), given.tensor("grad_hy"), grad_cy},
                     [&] { return recurrent(given); });
}

at::Tensor biased(const Arguments &given, std::string_view gates, std::string_view bias) {
    return given.tensor(bias).defined() ? given.tensor(gates).add(given.tensor(bias))
                                        : given.tensor(gates);
}

at::Tensor side_by_side(const Tensors &parts) { return call("cat", "", {parts, 1})[0].toTensor(); }
at::Tensor one_minus(const at::Tensor &value) { return value.neg().add(1); }
at::Tensor sigmoid_slope(const at::Tensor &output) { return output.mul(one_minus(output)); }
at::Tensor tanh_slope(const at::Tensor &output) { return one_minus(output.square()); }

// The last result of a cell is a workspace that only its backward pass reads.
Tensors lstm_cell(const Arguments &given) {
    const Tensors gates = biased(given, "input_gates", "input_bias")
                              .add(biased(given, "hidden_gates", "hidden_bias"))
                              .chunk(4, 1);
    const at::Tensor input = gates[0].sigmoid(), forget = gates[1].sigmoid();
    const at::Tensor candidate = gates[2].tanh(), output = gates[3].sigmoid();
    const at::Tensor cell = forget.mul(given.tensor("cx")).add(input.mul(candidate));
    return {output.mul(cell.tanh()), cell, side_by_side({input, forget, candidate, output})};
}

Tensors lstm_cell_backward(const Arguments &given) {
    const Tensors gates = given.tensor("workspace").chunk(4, 1);
    const at::Tensor squashed = given.tensor("cy").tanh();
    const auto or_zero = [&](const at::Tensor &gradient) {
        return gradient.defined() ? gradient : squashed.new_zeros(squashed.sizes());
    };
    const at::Tensor hidden = or_zero(given.tensor("grad_hy"));
    const at::Tensor cell =
        hidden.mul(gates[3]).mul(tanh_slope(squashed)).add(or_zero(given.tensor("grad_cy")));
    const at::Tensor all = side_by_side({cell.mul(gates[2]).mul(sigmoid_slope(gates[0])),
                                         cell.mul(given.tensor("cx")).mul(sigmoid_slope(gates[1])),
                                         cell.mul(gates[0]).mul(tanh_slope(gates[2])),
                                         hidden.mul(squashed).mul(sigmoid_slope(gates[3]))});
    return {all, cell.mul(gates[1]), all.sum(0)};
}

Tensors gru_cell(const Arguments &given) {
    const Tensors in = biased(given, "input_gates", "input_bias").chunk(3, 1);
    const Tensors hidden = biased(given, "hidden_gates", "hidden_bias").chunk(3, 1);
    const at::Tensor reset = in[0].add(hidden[0]).sigmoid(), keep = in[1].add(hidden[1]).sigmoid();
    const at::Tensor fresh = in[2].add(reset.mul(hidden[2])).tanh(), old = given.tensor("hx");
    return {fresh.lerp(old, keep), side_by_side({reset, keep, fresh, old, hidden[2]})};
}

Tensors gru_cell_backward(const Arguments &given) {
    const Tensors saved = given.tensor("workspace").chunk(5, 1);
    const at::Tensor incoming = given.tensor("grad_hy");
    const at::Tensor keep = incoming.mul(saved[3].sub(saved[2])).mul(sigmoid_slope(saved[1]));
    const at::Tensor fresh = incoming.mul(one_minus(saved[1])).mul(tanh_slope(saved[2]));
    const at::Tensor reset = fresh.mul(saved[4]).mul(sigmoid_slope(saved[0]));
    const at::Tensor in = side_by_side({reset, keep, fresh});
    const at::Tensor hidden = side_by_side({reset, keep, fresh.mul(saved[0])});
    return {in, hidden, incoming.mul(saved[1]), in.sum(0), hidden.sum(0)};
}

// Outside training the CPU saves no statistics, and CUDA saves the running ones.
Tensors batch_norm(const Arguments &given) {
    const Tensors results = tensors_of(call("native_batch_norm", "", given.stack));
    if (given["training"].toBool()) return results;
    return {results[0], given.tensor("running_mean"),
            given.tensor("running_var").add(given.stack.back().toDouble()).rsqrt()};
}

Tensors batch_norm_backward(const Arguments &given) {
    return tensors_of(call("native_batch_norm_backward", "",
                           {given["grad_output"],
                            given["input"],
                            given["weight"],
                            {},
                            {},
                            given["save_mean"],
                            given["save_var"],
                            true,
                            given["epsilon"],
                            c10::List<bool>({true, true, true})}));
}

Tensors rms_norm_backward(const Arguments &given) {
    const at::Tensor weight = given.tensor("weight"), scale = given.tensor("rstd").reshape({-1, 1});
    const at::Tensor normal = given.tensor("input").reshape({scale.size(0), -1}).mul(scale);
    const at::Tensor incoming = given.tensor("grad_out").reshape(normal.sizes()).to(normal.dtype());
    const at::Tensor weighted = weight.defined() ? incoming.mul(weight.flatten()) : incoming;
    return {weighted.sub(normal.mul(weighted.mul(normal).mean(1, true))).mul(scale),
            incoming.mul(normal).sum(0)};
}

// cuDNN samples bilinearly, pads with zeros and aligns the corners.
Tensors grid_sample(const Arguments &given) {
    return tensors_of(call("grid_sampler_2d", "", {given["self"], given["grid"], 0, 0, true}));
}

Tensors grid_sample_backward(const Arguments &given) {
    return tensors_of(call("grid_sampler_2d_backward", "",
                           {given["grad_output"], given["self"], given["grid"], 0, 0, true,
                            c10::List<bool>({true, true})}));
}

Tensors dropout(const Arguments &given) {
    const at::Tensor input = given.tensor("input");
    const bool drops = given["train"].isNone() || given["train"].toBool();
    const double kept = drops ? 1 - given["p"].toDouble() : 1;
    const at::Tensor mask =
        empty_on_cpu(input.sizes(), at::kBool).bernoulli_(kept, given.stack.back().toGenerator());
    return {input.mul(mask).mul(kept > 0 ? 1 / kept : 0), mask};
}

// The CPU's reads a buffer that CUDA's forward pass leaves empty.
Tensors log_sigmoid_backward(const Arguments &given) {
    return {given.tensor("grad_output").mul(given.tensor("self").neg().sigmoid())};
}

// In any lower precision the CPU leaves out the bag of each index, which CUDA's backward pass
// needs.
Tensors embedding_bag(const Arguments &given) {
    Stack stack = given.stack;
    for (c10::IValue &argument : stack) {
        argument = map_tensors(argument, [](const at::Tensor &tensor) {
            return tensor.is_floating_point() ? tensor.to(at::kDouble) : tensor;
        });
    }
    return tensors_of(call("_embedding_bag", "", stack));
}

// The CPU's takes no integers.
Tensors histogram(const Arguments &given) {
    const at::Tensor input = given.tensor("self");
    return {input.to(input.is_floating_point() ? input.scalar_type() : at::kDouble)
                .histc(given["bins"].toInt(), given["min"].toScalar(), given["max"].toScalar())};
}

constexpr std::string_view saved_by_attention =
    "out logsumexp philox_seed philox_offset cum_seq_q cum_seq_k";

const Substitute substitutes[] = {
    {"_scaled_dot_product_flash_attention _scaled_dot_product_efficient_attention "
     "_scaled_dot_product_cudnn_attention",
     "", attention},
    {"_scaled_dot_product_flash_attention_backward "
     "_scaled_dot_product_efficient_attention_backward "
     "_scaled_dot_product_cudnn_attention_backward",
     saved_by_attention, attention_backward},
    {"_cudnn_rnn", "weight_buf dropout_state", recurrent},
    {"_cudnn_rnn_backward", "weight_buf dropout_state output reserve", recurrent_backward},
    {"_thnn_fused_lstm_cell", "", lstm_cell},
    {"_thnn_fused_lstm_cell_backward_impl", "", lstm_cell_backward},
    {"_thnn_fused_gru_cell", "", gru_cell},
    {"_thnn_fused_gru_cell_backward", "", gru_cell_backward},
    {"cudnn_batch_norm native_batch_norm", "", batch_norm},
    {"cudnn_batch_norm_backward", "running_mean running_var reserveSpace", batch_norm_backward},
    {"_fused_rms_norm_backward", "", rms_norm_backward},
    {"cudnn_grid_sampler", "", grid_sample},
    {"cudnn_grid_sampler_backward", "", grid_sample_backward},
    {"native_dropout", "", dropout},
    {"log_sigmoid_backward", "buffer", log_sigmoid_backward},
    {"_embedding_bag", "", embedding_bag},
    {"histc", "", histogram}};

} // namespace

const Substitute *find_substitute(std::string_view name) {
    for (const Substitute &candidate : substitutes) {
        if (is_listed(name, candidate.names)) return &candidate;
    }
    return nullptr;
}

} // namespace vramlab
