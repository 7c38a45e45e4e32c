#include "numbers.h"

#include <limits>

namespace metalsim::worker {

// Apple's is a quotient of exponentials, which overflow above about 44.
extern "C" float metalsim_fast_tanh(float x) {
    return std::isinf(std::exp(2 * x)) ? std::numeric_limits<float>::quiet_NaN() : std::tanh(x);
}

}  // namespace metalsim::worker
