#include "data.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <tuple>

#include "job.h"

namespace {

std::mt19937_64 generator;

// Encoding billions of weights would take minutes, so tensors are runs cut from one stock.
const std::vector<char>& stock_of(ggml_type type, Gaussian from) {
    static std::map<std::tuple<ggml_type, float, float>, std::vector<char>> stocks;
    std::vector<char>& stock = stocks[{type, from.mean, from.deviation}];
    if (stock.empty()) {
        std::vector<float> values(1 << 20);
        std::normal_distribution<float> normal(from.mean, from.deviation);
        for (float& value : values) value = normal(generator);
        stock.resize(ggml_row_size(type, values.size()));
        ggml_quantize_chunk(type, values.data(), stock.data(), 0, 1, values.size(), nullptr);
    }
    return stock;
}

}  // namespace

std::vector<char> draw(const ggml_tensor* tensor, Gaussian from) {
    const std::vector<char>& stock = stock_of(tensor->type, from);
    const size_t bytes = ggml_nbytes(tensor), block = ggml_type_size(tensor->type);
    std::vector<char> content;
    content.reserve(bytes);
    while (content.size() < bytes) {
        const size_t start = generator() % (stock.size() / block) * block;
        const size_t length = std::min(stock.size() - start, bytes - content.size());
        content.insert(content.end(), stock.data() + start, stock.data() + start + length);
    }
    return content;
}

void require_plausible(const float* values, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) total += std::abs(values[i]);
    require(std::isfinite(total) && total > 0, "the output is all zeros, or not finite");
}
