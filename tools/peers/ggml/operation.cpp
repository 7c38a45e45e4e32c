// Repeats one operation the way that `weft bench` does.

#include <ggml-cpp.h>

#include <algorithm>
#include <cmath>

#include "recipe.h"

namespace {

constexpr size_t rotated_bytes = 256 << 20;
constexpr int most_copies = 64;
constexpr int most_nodes = 8;  // of a recipe, views included

ggml_context_ptr new_context(size_t tensors) {
    const size_t bytes = tensors * ggml_tensor_overhead() + ggml_graph_overhead_custom(tensors, false);
    return ggml_context_ptr(ggml_init({bytes, nullptr, true}));
}

void upload(ggml_tensor* tensor, const Input& input) {
    if (!input.is_causal_mask) {
        ggml_backend_tensor_set(tensor, draw(tensor, input.values).data(), 0, ggml_nbytes(tensor));
        return;
    }
    const int64_t keys = tensor->ne[0], queries = tensor->ne[1];
    std::vector<ggml_fp16_t> mask(keys * queries, ggml_fp32_to_fp16(-INFINITY));
    for (int64_t query = 0; query < queries; query++) std::fill_n(&mask[query * keys], keys - queries + query + 1, 0);
    ggml_backend_tensor_set(tensor, mask.data(), 0, ggml_nbytes(tensor));
}

std::vector<float> download_row(const ggml_tensor* matrix, int64_t row) {
    std::vector<float> values(matrix->ne[0]);
    std::vector<char> stored(matrix->nb[1]);
    const bool is_f32 = matrix->type == GGML_TYPE_F32;
    ggml_backend_tensor_get(matrix, is_f32 ? static_cast<void*>(values.data()) : stored.data(), row * stored.size(),
                            stored.size());
    if (!is_f32) ggml_get_type_traits(matrix->type)->to_float(stored.data(), values.data(), values.size());
    return values;
}

// Compares a diagonal of the product with sums in double. The tolerance leaves room for ggml's sums in f16.
void check_product(const ggml_tensor* product, const std::vector<float>& got) {
    constexpr int samples = 32;
    constexpr double tolerance = 0.05;
    double error = 0, size = 0;
    for (int i = 0; i < samples; i++) {
        const int64_t output = i * product->ne[0] / samples, token = i * product->ne[1] / samples;
        const std::vector<float> weights = download_row(product->src[0], output);
        const std::vector<float> x = download_row(product->src[1], token);
        double want = 0;
        for (size_t k = 0; k < x.size(); k++) want += static_cast<double>(weights[k]) * x[k];
        error = std::hypot(error, got[token * product->ne[0] + output] - want);
        size = std::hypot(size, want);
    }
    require(error <= tolerance * size, "the relative error is " + std::to_string(error / size));
}

class Operation : public Job {
public:
    Operation(ggml_backend_dev_t device, Recipe recipe)
        : recipe_(std::move(recipe)), backend_(ggml_backend_dev_init(device, nullptr)) {
        require(backend_ != nullptr, "the backend does not start");
        make_inputs();
        plan(1);
        run();
        const ggml_tensor* result = ggml_graph_node(graph_, -1);
        std::vector<float> got(ggml_nelements(result));
        ggml_backend_tensor_get(result, got.data(), 0, ggml_nbytes(result));
        require_plausible(got.data(), got.size());
        if (recipe_.is_product) check_product(result, got);
    }

    int plan(int rounds) override {
        const int repeats = rounds * copies_.size();
        const size_t tensors = repeats * most_nodes + copies_.size() * recipe_.inputs.size();
        graph_context_ = new_context(tensors);
        graph_ = ggml_new_graph_custom(graph_context_.get(), tensors, false);
        for (int i = 0; i < repeats; i++) add_repeat(copies_[i % copies_.size()]);
        return repeats;
    }

    void run() override {
        require(ggml_backend_graph_compute(backend_.get(), graph_) == GGML_STATUS_SUCCESS, "the graph failed");
    }

private:
    // There are always two copies, since ggml does not convert the same activations twice in a row.
    void make_inputs() {
        input_context_ = new_context(most_copies * recipe_.inputs.size());
        for (size_t bytes = 0; copies_.size() < 2 || (bytes < rotated_bytes && copies_.size() < most_copies);) {
            Tensors& copy = copies_.emplace_back();
            for (const Input& input : recipe_.inputs) {
                copy.push_back(ggml_new_tensor(input_context_.get(), input.type, 4, input.shape.data()));
                bytes += ggml_nbytes(copy.back());
            }
        }
        input_memory_.reset(ggml_backend_alloc_ctx_tensors(input_context_.get(), backend_.get()));
        require(input_memory_ != nullptr, "the inputs do not fit the device");
        for (const Tensors& copy : copies_) {
            for (size_t i = 0; i < copy.size(); i++) upload(copy[i], recipe_.inputs[i]);
        }
    }

    // Every repeat writes to the same buffers, which is what makes ggml put barriers between them.
    void add_repeat(const Tensors& inputs) {
        int node = ggml_graph_n_nodes(graph_);
        ggml_build_forward_expand(graph_, recipe_.apply(graph_context_.get(), inputs));
        for (size_t results = 0; node < ggml_graph_n_nodes(graph_); node++) {
            ggml_tensor* tensor = ggml_graph_node(graph_, node);
            if (tensor->view_src != nullptr) {
                ggml_backend_view_init(tensor);
                continue;
            }
            require(ggml_backend_supports_op(backend_.get(), tensor), "ggml cannot do this on the device");
            if (results == result_memory_.size()) {
                result_memory_.emplace_back(ggml_backend_alloc_buffer(backend_.get(), ggml_nbytes(tensor)));
            }
            ggml_backend_buffer_t memory = result_memory_[results++].get();
            require(memory != nullptr, "the results do not fit the device");
            ggml_backend_tensor_alloc(memory, tensor, ggml_backend_buffer_get_base(memory));
        }
    }

    Recipe recipe_;
    ggml_backend_ptr backend_;
    ggml_context_ptr input_context_, graph_context_;
    ggml_backend_buffer_ptr input_memory_;
    std::vector<ggml_backend_buffer_ptr> result_memory_;
    std::vector<Tensors> copies_;
    ggml_cgraph* graph_ = nullptr;
};

}  // namespace

std::unique_ptr<Job> make_operation(ggml_backend_dev_t device, const Request& request) {
    return std::make_unique<Operation>(device, recipe_for(request));
}
