#pragma once

#include <cstdint>
#include <cstdio>

struct Dimensions {
    int64_t layers, width, mlp_width, heads, key_heads, head_width, vocabulary;
};

// Writes a Qwen3 as GGUF, with random Q4_0 matrices, a tied head and no tokenizer.
void write_checkpoint(FILE* file, const Dimensions& d);
