// Loads, stores and products of simdgroup matrices.

#include <cstring>

#include "access.h"
#include "fault.h"
#include "numbers.h"
#include "scheduler.h"

namespace metalsim::worker {
namespace {

using Tile = std::array<float, size_t{kMatrixSide} * kMatrixSide>;  // row-major

// For each lane, the row-major index of the first of its two elements.
using FragmentStarts = std::array<uint32_t, kLanes>;

constexpr FragmentStarts make_fragment_starts(gpu::FragmentLayout layout) {
    FragmentStarts starts = {};
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const uint32_t row = 4 * (lane / 16) + lane / 2 % 4;
        const uint32_t column = 4 * (lane / 8 % 2) + 2 * (lane % 2);
        starts[lane] = layout == gpu::FragmentLayout::apple ? row * kMatrixSide + column : 2 * lane;
    }
    return starts;
}

const FragmentStarts& fragment_starts() {
    static constexpr FragmentStarts apple = make_fragment_starts(gpu::FragmentLayout::apple);
    static constexpr FragmentStarts row_major = make_fragment_starts(gpu::FragmentLayout::row_major);
    return scheduler.layout() == gpu::FragmentLayout::apple ? apple : row_major;
}

void require_full(const char* name, LaneSet lanes) {
    if (lanes != kAllLanes) {
        fail(std::string(name) + " needs 32 lanes, and this SIMD-group has " +
             std::to_string(__builtin_popcount(lanes)));
    }
}

// Where a matrix lies in memory. It is the operands of a load or a store, which every lane must agree on.
class Placement {
public:
    Placement(Address corner, Bits stride, MatrixFormat format) : corner_(corner), stride_(stride), format_(format) {}

    std::array<Bits, 3> operands(Bits fragment) const {
        return {corner_, 2 * stride_ + (format_.transposed ? 1 : 0), fragment};
    }

    void check(const char* name, const Exchanges& exchanges, LaneSet lanes, bool write) const {
        require_full(name, lanes);
        const std::array<Bits, 3> own = operands(0);
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            if (exchanges[lane].operands[0] != own[0] || exchanges[lane].operands[1] != own[1]) {
                fail(std::string(name) + " needs one address, stride and transposition for the whole SIMD-group, but " +
                     "those of lane " + std::to_string(lane) + " differ");
            }
        }
        const size_t size = format_.element_size;
        if (corner_ % size != 0) fail(std::string(name) + " at a misaligned address");
        // Which lane moves which element is the device's secret.
        const Accessor any_lane = {scheduler.accessor().simdgroup, Accessor::kSeveral};
        for (uint32_t line = 0; line < kMatrixSide; ++line) {
            access_rules.check(corner_ + line * stride_ * size, kMatrixSide * size, write, any_lane);
        }
    }

    template <typename Element>
    void load(Exchanges& exchanges) const {
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            const auto [first, second] = elements<Element>(lane);
            exchanges[lane].result = *first | Bits{*second} << 8 * sizeof(Element);
        }
    }

    template <typename Element>
    void store(const Exchanges& exchanges) const {
        for (uint32_t lane = 0; lane < kLanes; ++lane) {
            const auto [first, second] = elements<Element>(lane);
            *first = static_cast<Element>(exchanges[lane].operands[2]);
            *second = static_cast<Element>(exchanges[lane].operands[2] >> 8 * sizeof(Element));
        }
    }

private:
    template <typename Element>
    std::pair<Element*, Element*> elements(uint32_t lane) const {
        const uint32_t start = starts_[lane];
        const size_t row_step = format_.transposed ? 1 : stride_;
        const size_t column_step = format_.transposed ? stride_ : 1;
        Element* first = reinterpret_cast<Element*>(bytes_at(corner_)) + start / kMatrixSide * row_step +
                         start % kMatrixSide * column_step;
        return {first, first + column_step};
    }

    Address corner_;
    Bits stride_;
    MatrixFormat format_;
    const FragmentStarts& starts_ = fragment_starts();
};

Tile gather(const Exchanges& exchanges, size_t operand, Number number) {
    const FragmentStarts& starts = fragment_starts();
    Tile tile;
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const uint32_t start = starts[lane];
        const Bits fragment = exchanges[lane].operands[operand];
        tile[start] = decode(fragment, number);
        tile[start + 1] = decode(fragment >> width_of(number), number);
    }
    return tile;
}

// Sums in float, in the order of the inner index, and rounds to the result's type once.
void multiply(Exchanges& exchanges, ProductTypes types) {
    const Tile left = gather(exchanges, 0, types.left);
    const Tile right = gather(exchanges, 1, types.right);
    Tile sums = gather(exchanges, 2, types.addend);
    for (uint32_t row = 0; row < kMatrixSide; ++row) {
        for (uint32_t inner = 0; inner < kMatrixSide; ++inner) {
            for (uint32_t column = 0; column < kMatrixSide; ++column) {
                float& sum = sums[row * kMatrixSide + column];
                sum = std::fma(left[row * kMatrixSide + inner], right[inner * kMatrixSide + column], sum);
            }
        }
    }
    const FragmentStarts& starts = fragment_starts();
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        const uint32_t start = starts[lane];
        const Bits second = encode(sums[start + 1], types.result);
        exchanges[lane].result = encode(sums[start], types.result) | second << width_of(types.result);
    }
}

}  // namespace

extern "C" {

Word metalsim_fragment_start() { return fragment_starts()[scheduler.lane()]; }

Bits metalsim_matrix_load(Address source, Bits stride, MatrixFormat format, Site site) {
    const char* const name = "simdgroup_load";
    const Placement placement(source, stride, format);
    return scheduler.meet(
        name, site, Attendance::every_lane, placement.operands(0), [&](Exchanges& exchanges, LaneSet lanes) {
            placement.check(name, exchanges, lanes, false);
            format.element_size == 2 ? placement.load<uint16_t>(exchanges) : placement.load<uint32_t>(exchanges);
        });
}

void metalsim_matrix_store(Bits fragment, Address destination, Bits stride, MatrixFormat format, Site site) {
    const char* const name = "simdgroup_store";
    const Placement placement(destination, stride, format);
    scheduler.meet(
        name, site, Attendance::every_lane, placement.operands(fragment), [&](Exchanges& exchanges, LaneSet lanes) {
            placement.check(name, exchanges, lanes, true);
            format.element_size == 2 ? placement.store<uint16_t>(exchanges) : placement.store<uint32_t>(exchanges);
        });
}

Bits metalsim_matrix_multiply(Bits left, Bits right, Bits addend, ProductTypes types, Site site) {
    const char* const name = "matrix product";
    return scheduler.meet(name, site, Attendance::every_lane, {left, right, addend},
                          [&](Exchanges& exchanges, LaneSet lanes) {
                              require_full(name, lanes);
                              multiply(exchanges, types);
                          });
}

}  // extern "C"

}  // namespace metalsim::worker
