// How the stand-in complains. Every complaint goes to stderr after "metalsim: ", and to the file $METALSIM_REPORT,
// by which the launcher knows of it even if the program carries on.
#pragma once

#include <sstream>
#include <string>

namespace metalsim {

// Joins strings and numbers.
template <typename... Parts>
std::string text(const Parts&... parts) {
    std::ostringstream joined;
    (joined << ... << parts);
    return joined.str();
}

// Names what this thread is doing, such as "-[MTLCommandBuffer commit]", for `misuse` to quote.
void set_current_call(std::string call);

// Reports a fault that the process survives.
void report(const std::string& fault);

// Reports a misuse of the API and aborts, as Metal's validation layer does.
[[noreturn]] void misuse(const std::string& reason);

// Calls `misuse` unless the condition holds.
template <typename... Parts>
void require(bool condition, const Parts&... reason) {
    if (!condition) {
        misuse(text(reason...));
    }
}

}  // namespace metalsim
