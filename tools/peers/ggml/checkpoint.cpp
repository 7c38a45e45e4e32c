#include "checkpoint.h"

#include <ggml-cpp.h>

#include "data.h"
#include "job.h"

namespace {

void describe(gguf_context* header, const Dimensions& d) {
    gguf_set_val_str(header, "general.architecture", "qwen3");
    gguf_set_val_str(header, "tokenizer.ggml.model", "none");
    gguf_set_val_f32(header, "qwen3.attention.layer_norm_rms_epsilon", 1e-6f);
    gguf_set_val_f32(header, "qwen3.rope.freq_base", 1e6f);
    auto set = [&](const std::string& key, int64_t size) { gguf_set_val_u32(header, ("qwen3." + key).c_str(), size); };
    set("block_count", d.layers);
    set("embedding_length", d.width);
    set("feed_forward_length", d.mlp_width);
    set("attention.head_count", d.heads);
    set("attention.head_count_kv", d.key_heads);
    set("attention.key_length", d.head_width);
    set("attention.value_length", d.head_width);
    set("vocab_size", d.vocabulary);
    set("context_length", 40960);
}

std::vector<ggml_tensor*> declare_tensors(ggml_context* context, const Dimensions& d) {
    std::vector<ggml_tensor*> tensors;
    std::string prefix;
    auto add = [&](const std::string& name, ggml_tensor* tensor) {
        tensors.push_back(ggml_set_name(tensor, (prefix + name + ".weight").c_str()));
    };
    auto matrix = [&](int64_t inputs, int64_t outputs) {
        return ggml_new_tensor_2d(context, GGML_TYPE_Q4_0, inputs, outputs);
    };
    auto norm = [&](int64_t width) { return ggml_new_tensor_1d(context, GGML_TYPE_F32, width); };

    add("token_embd", matrix(d.width, d.vocabulary));
    add("output_norm", norm(d.width));
    for (int layer = 0; layer < d.layers; layer++) {
        prefix = "blk." + std::to_string(layer) + ".";
        add("attn_norm", norm(d.width));
        add("attn_q", matrix(d.width, d.heads * d.head_width));
        add("attn_k", matrix(d.width, d.key_heads * d.head_width));
        add("attn_v", matrix(d.width, d.key_heads * d.head_width));
        add("attn_q_norm", norm(d.head_width));
        add("attn_k_norm", norm(d.head_width));
        add("attn_output", matrix(d.heads * d.head_width, d.width));
        add("ffn_norm", norm(d.width));
        add("ffn_gate", matrix(d.width, d.mlp_width));
        add("ffn_up", matrix(d.width, d.mlp_width));
        add("ffn_down", matrix(d.mlp_width, d.width));
    }
    return tensors;
}

}  // namespace

void write_checkpoint(FILE* file, const Dimensions& d) {
    constexpr size_t most_per_layer = 16;
    const ggml_context_ptr context(ggml_init({most_per_layer * d.layers * ggml_tensor_overhead(), nullptr, true}));
    const gguf_context_ptr header(gguf_init_empty());
    describe(header.get(), d);
    const std::vector<ggml_tensor*> tensors = declare_tensors(context.get(), d);
    for (const ggml_tensor* tensor : tensors) gguf_add_tensor(header.get(), tensor);

    require(gguf_write_to_file_ptr(header.get(), file, true), "the model's header cannot be written");
    for (const ggml_tensor* tensor : tensors) {
        std::vector<char> content =
            draw(tensor, tensor->type == GGML_TYPE_F32 ? Gaussian{1, 0.1f} : Gaussian{0, 0.02f});
        content.resize(GGML_PAD(content.size(), gguf_get_alignment(header.get())));
        require(fwrite(content.data(), content.size(), 1, file) == 1, "the model's weights cannot be written");
    }
}
