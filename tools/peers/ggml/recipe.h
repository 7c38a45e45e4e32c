#pragma once

#include <ggml.h>

#include <array>
#include <functional>
#include <vector>

#include "data.h"
#include "job.h"

struct Input {
    ggml_type type;
    std::array<int64_t, 4> shape;  // the innermost axis first
    Gaussian values = {};
    bool is_causal_mask = false;
};

using Tensors = std::vector<ggml_tensor*>;

// How ggml does the work of one of weft's kernels.
struct Recipe {
    std::vector<Input> inputs;
    std::function<ggml_tensor*(ggml_context*, const Tensors&)> apply;
    bool is_product = false;  // and so is checked against a reference
};

Recipe recipe_for(const Request& request);
