// Ranges of addresses. Kernels give the worker addresses as integers, since they may point anywhere.
#pragma once

#include <cstddef>

#include "../../include/metalsim/abi.h"

namespace metalsim::worker {

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }

inline std::byte* bytes_at(Address address) { return reinterpret_cast<std::byte*>(address); }

struct Range {
    Address start = 0;
    size_t size = 0;

    Address end() const { return start + size; }
    bool contains(Address address, size_t count = 1) const {
        const size_t offset = address - start;
        return offset < size && count <= size - offset;
    }
};

}  // namespace metalsim::worker
