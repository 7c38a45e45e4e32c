#include "recipe.h"

#include <cmath>

namespace {

ggml_tensor* with_f32_sums(ggml_tensor* result) {
    ggml_prec_set_acc(result, GGML_PREC_F32);
    return result;
}

// Unless it is told otherwise, ggml may sum in f16.
Recipe matmul(int64_t bits, int64_t tokens, int64_t outputs, int64_t inputs, bool f32_sums) {
    const Input weights{bits == 4 ? GGML_TYPE_Q4_0 : GGML_TYPE_Q8_0, {inputs, outputs, 1, 1}, {0, 0.02f}};
    auto apply = [=](ggml_context* context, const Tensors& in) {
        ggml_tensor* product = ggml_mul_mat(context, in[0], in[1]);
        return f32_sums ? with_f32_sums(product) : product;
    };
    return {{weights, {GGML_TYPE_F32, {inputs, tokens, 1, 1}}}, apply, true};
}

// As in llama.cpp and in weft, a token's heads lie together.
Recipe attention(const Request& request, bool causal) {
    const int64_t sequences = request[0], queries = request[1], keys = request[2];
    const int64_t heads = request[3], key_heads = request[4], width = request[5];
    const Input cache{GGML_TYPE_F16, {width, key_heads, keys, sequences}};
    std::vector<Input> inputs{{GGML_TYPE_F32, {width, heads, queries, sequences}}, cache, cache};
    if (causal) inputs.push_back({GGML_TYPE_F16, {keys, queries, 1, 1}, {}, true});
    auto apply = [=](ggml_context* context, const Tensors& in) {
        auto by_head = [&](int i) { return ggml_permute(context, in[i], 0, 2, 1, 3); };
        return with_f32_sums(ggml_flash_attn_ext(context, by_head(0), by_head(1), by_head(2), causal ? in[3] : nullptr,
                                                 1 / std::sqrt(static_cast<float>(width)), 0, 0));
    };
    return {inputs, apply};
}

Recipe norm_gate(int64_t tokens, int64_t heads, int64_t width) {
    const Input rows{GGML_TYPE_F32, {width, heads, tokens, 1}};
    auto apply = [](ggml_context* context, const Tensors& in) {
        ggml_tensor* weighted = ggml_mul(context, ggml_rms_norm(context, in[0], 1e-6f), in[2]);
        return ggml_mul(context, weighted, ggml_silu(context, in[1]));
    };
    return {{rows, rows, {GGML_TYPE_F32, {width, 1, 1, 1}}}, apply};
}

// The hint picks a fast transform, which never reads the matrix. There are no signs.
Recipe hadamard(int64_t rows, int64_t width) {
    auto apply = [](ggml_context* context, const Tensors& in) {
        ggml_tensor* product = ggml_mul_mat(context, in[0], in[1]);
        ggml_mul_mat_set_hint(product, GGML_HINT_SRC0_IS_HADAMARD);
        return product;
    };
    return {{{GGML_TYPE_F32, {width, width, 1, 1}}, {GGML_TYPE_F32, {width, rows, 1, 1}}}, apply};
}

// ggml takes q and k already normed, and the gates already computed.
Recipe gated_delta(int64_t tokens, int64_t heads, int64_t width) {
    const Input values{GGML_TYPE_F32, {width, heads, tokens, 1}};
    const Input normed{GGML_TYPE_F32, values.shape, {0, 1 / std::sqrt(static_cast<float>(width))}};
    const Input log_decay{GGML_TYPE_F32, {1, heads, tokens, 1}, {-0.1f, 0.02f}};
    const Input beta{GGML_TYPE_F32, log_decay.shape, {0.5f, 0.1f}};
    const Input state{GGML_TYPE_F32, {width, width, heads, 1}, {0, 0.25f}};
    auto apply = [](ggml_context* context, const Tensors& in) {
        return ggml_gated_delta_net(context, in[0], in[1], in[2], in[3], in[4], in[5], 1);
    };
    return {{normed, normed, values, log_decay, beta, state}, apply};
}

}  // namespace

Recipe recipe_for(const Request& r) {
    if (r.kind == "matmul" || r.kind == "matmul_f32_sums") return matmul(r[0], r[1], r[2], r[3], r.kind != "matmul");
    if (r.kind == "attention" || r.kind == "attention_causal") return attention(r, r.kind != "attention");
    if (r.kind == "norm_gate") return norm_gate(r[0], r[1], r[2]);
    if (r.kind == "hadamard") return hadamard(r[0], r[1]);
    if (r.kind == "gated_delta") return gated_delta(r[0], r[1], r[2]);
    throw std::runtime_error("there is no job named " + r.kind);
}
