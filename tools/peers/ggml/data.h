#pragma once

#include <ggml.h>

#include <cstddef>
#include <vector>

struct Gaussian {
    float mean = 0, deviation = 1;
};

// Returns random content for a tensor of any type.
std::vector<char> draw(const ggml_tensor* tensor, Gaussian from);

// Throws unless the values are finite, and not all zero.
void require_plausible(const float* values, size_t count);
