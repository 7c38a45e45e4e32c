// What a compiled kernel and the worker that runs it know of each other. Both include this file, so it includes
// nothing. Values travel as their bits, in registers, since the sanitiser would slow down any that were in memory.
#pragma once

namespace metalsim {

using Word = unsigned int;
using Bits = unsigned long;
using Address = unsigned long;

constexpr Word kLanes = 32;
constexpr Word kMatrixSide = 8;
constexpr Word kBufferSlots = 31;

// What a thread's entry point takes its arguments from. Positions and sizes are named after their attributes.
struct Invocation {
    Address buffers[kBufferSlots];
    Word thread_position_in_grid[3];
    Word thread_position_in_threadgroup[3];
    Word threadgroup_position_in_grid[3];
    Word threadgroups_per_grid[3];
    Word threads_per_grid[3];
    Word threads_per_threadgroup[3];
    Word thread_index_in_threadgroup[1];
    Word thread_index_in_simdgroup[1];
    Word simdgroup_index_in_threadgroup[1];
    Word simdgroups_per_threadgroup[1];
    Word threads_per_simdgroup[1];
};

// The place of a call in the source. Threads meet only at the same one.
struct Site {
    Word line;
    Word column;

#ifdef METALSIM_CHECK
    // The check would take the built-in functions for part of the caller's source.
    static constexpr Site here() { return {0, 0}; }
#else
    static constexpr Site here(Word line = __builtin_LINE(), Word column = __builtin_COLUMN()) {
        return {line, column};
    }
#endif
};

// How to read a value's bits. Narrower integers are widened to 32 bits.
enum class Number : unsigned char { i32, u32, f32, f16, bf16 };

enum class Combine : unsigned char { sum, product, min, max, bit_and, bit_or, bit_xor };

// Whose values a lane's result combines: those of all active lanes, or of those up to it, or of those before it.
enum class Span : unsigned char { all, inclusive, exclusive };

// How a lane finds the lane that it reads. Only `any` lets the lanes give different arguments.
enum class Route : unsigned char { any, broadcast, first, exclusive_or, up, down, rotate_up, rotate_down };

// The element types of a product's operands and of its sum.
struct ProductTypes {
    Number left;
    Number right;
    Number addend;
    Number result;
};

// How a matrix lies in memory.
struct MatrixFormat {
    unsigned short element_size;
    bool transposed;
};

// Calls that clang had merged would have no one line to report.
#pragma clang attribute push(__attribute__((nomerge)), apply_to = function)
extern "C" {

void metalsim_declare_threadgroup(Address variable, Bits size, const char* name);
void metalsim_atomic_access(Address object, bool write);
void metalsim_undefined(const char* what);

// It gives NaN where Apple's does, which clang would not compile under fast math.
float metalsim_fast_tanh(float x);

void metalsim_threadgroup_barrier(bool orders_threadgroup_memory, Site site);
void metalsim_simdgroup_barrier(bool orders_threadgroup_memory, Site site);

Word metalsim_lane();
Word metalsim_ballot(bool vote, Site site);
Word metalsim_reduce(Word value, Number number, Combine combine, Span span, Site site);
Word metalsim_shuffle(Word value, Number number, Route route, Word argument, Site site);

// A fragment is a lane's two elements of a matrix, the first in the low bits.
Word metalsim_fragment_start();  // the row-major index of this lane's first element
Bits metalsim_matrix_load(Address source, Bits stride, MatrixFormat format, Site site);
void metalsim_matrix_store(Bits fragment, Address destination, Bits stride, MatrixFormat format, Site site);
Bits metalsim_matrix_multiply(Bits left, Bits right, Bits addend, ProductTypes types, Site site);

}  // extern "C"
#pragma clang attribute pop

}  // namespace metalsim
