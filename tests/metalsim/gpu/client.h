// The emulated GPU, as the stand-in Metal library sees it: a compiler, shared memory, and dispatches.
//
// Kernels are compiled by the program $METALSIM_COMPILER and run in the program $METALSIM_WORKER, so that a
// kernel's fault never ends the caller's process. Everything here is safe for concurrent use, and nothing throws.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace metalsim::gpu {

// A kernel's [[buffer(index)]] argument.
struct BufferArgument {
    std::string name;
    uint32_t index = 0;
    bool constant_space = false;  // `constant` rather than `device`
    bool read_only = false;       // `constant` or `const device`
    uint32_t size = 0;            // of the type that it points or refers to
    uint32_t alignment = 0;       // likewise
};

// A compiled kernel function and its reflection.
struct Kernel {
    std::string name;
    std::string object;              // the file that holds its code
    uint32_t max_threads = 0;        // [[max_total_threads_per_threadgroup]], or 0 if it is not declared
    uint32_t threadgroup_bytes = 0;  // declared in the function
    bool uses_matrices = false;      // its source names a simdgroup matrix
    bool uses_bfloat = false;        // its source names a bfloat type
    std::vector<BufferArgument> buffers;
};

struct CompileOptions {
    bool fast_math = false;
};

struct Library {
    enum class Status : uint8_t {
        compiled,
        rejected,  // the source is at fault, and `diagnostics` reads like Apple's: "program_source:3:7: error: ..."
        broken,    // the compiler could not do its work, and `diagnostics` says why
    };
    Status status = Status::broken;
    std::string diagnostics;
    std::vector<Kernel> kernels;
};

// Compiles MSL 3.1, or finds it in the cache.
Library compile(const std::string& source, const CompileOptions& options);

// Bytes that the host and kernels both see. They start as zeros, at a multiple of 16 KiB.
class Memory {
public:
    virtual ~Memory() = default;
    virtual std::byte* data() const = 0;
    virtual size_t size() const = 0;
};

// What one buffer index is bound to: `memory` from `offset` on, or else a copy of `bytes`.
// A kernel may reach all of the memory, also before the offset, and nothing around it. Bindings may share memory,
// but it is a fault to write through one among the bytes that another accesses.
struct Binding {
    uint32_t index = 0;
    std::shared_ptr<Memory> memory;
    size_t offset = 0;
    bool read_only = false;  // a write is a fault, as it always is for `bytes`
    std::vector<std::byte> bytes;
};

// The order in which threadgroups, SIMD-groups and lanes take their turns.
enum class Order : uint8_t { ascending, descending };

// Which two elements of an 8x8 matrix a lane holds. Both are neighbours in one row.
enum class FragmentLayout : uint8_t {
    apple,      // row 4*(lane>>4) + ((lane>>1)&3), from column 4*((lane>>3)&1) + 2*(lane&1)
    row_major,  // row lane>>2, from column 2*(lane&3)
};

struct Dispatch {
    std::array<uint32_t, 3> threadgroups = {1, 1, 1};
    std::array<uint32_t, 3> threads_per_threadgroup = {1, 1, 1};  // at most 1024 in all
    std::vector<Binding> bindings;
    Order order = Order::ascending;
    FragmentLayout layout = FragmentLayout::apple;
    bool detect_races = true;    // in threadgroup memory
    uint32_t cpu_seconds = 300;  // a kernel that runs for longer is taken to hang
};

// One GPU. Its worker process starts with the first dispatch, starts anew after a fault, and ends with this object
// or this process.
class Device {
public:
    Device();
    ~Device();
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    // Returns null if the system has no more to give. The memory may outlive the device, but no other device can
    // bind it.
    std::shared_ptr<Memory> allocate(size_t size);

    // Runs a dispatch to its end, one at a time. Returns nothing on success, and otherwise the report of the fault:
    // "program_source:12: kernel scale: write of 4 bytes at offset 64 of buffer y, which has 64 bytes (thread ...)".
    std::optional<std::string> run(const Kernel& kernel, const Dispatch& dispatch);

private:
    class State;
    std::unique_ptr<State> state_;
};

}  // namespace metalsim::gpu
