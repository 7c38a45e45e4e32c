#include "settings.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <limits>
#include <optional>
#include <vector>

#include "report.h"

namespace metalsim {
namespace {

constexpr uint64_t kTimeoutError = 2;  // MTLCommandBufferErrorTimeout, which the watchdog gives

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

// Exits rather than aborts, since a stack trace would only bury the message.
[[noreturn]] void refuse_variable(const char* name, const std::string& expected) {
    report(text(name, " is \"", variable(name), "\", but must be ", expected));
    std::_Exit(2);
}

// Returns the position of the variable's value among the choices, of which the first is the default.
size_t read_choice(const char* name, const std::vector<std::string>& choices) {
    const std::string value = variable(name);
    const auto chosen = value.empty() ? choices.begin() : std::find(choices.begin(), choices.end(), value);
    if (chosen == choices.end()) {
        std::string list;
        for (const std::string& choice : choices) {
            list += (list.empty() ? "" : ", ") + choice;
        }
        refuse_variable(name, "one of " + list);
    }
    return chosen - choices.begin();
}

std::optional<uint64_t> parse_number(const std::string& digits) {
    uint64_t number = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, number);
    return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

uint64_t read_number(const char* name, uint64_t unset) {
    const std::string value = variable(name);
    const std::optional<uint64_t> number = value.empty() ? unset : parse_number(value);
    if (!number) {
        refuse_variable(name, "a whole number");
    }
    return *number;
}

CommandBufferFilter read_command_buffer_filter(const char* name) {
    std::string value = variable(name);
    if (value.empty()) {
        return {};
    }
    const bool and_later = value.back() == '+';
    if (and_later) {
        value.pop_back();
    }
    const uint64_t first = parse_number(value).value_or(0);
    if (first == 0) {
        refuse_variable(name, "a number from 1, alone or before a +");
    }
    return {first, and_later};
}

Profile read_profile() {
    std::vector<std::string> names;
    for (const Profile& profile : profiles()) {
        names.push_back(profile.name);
    }
    Profile profile = profiles()[read_choice("METALSIM_PROFILE", names)];
    profile.thread_limit = std::min(read_number("METALSIM_THREAD_LIMIT", profile.thread_limit), profile.thread_limit);
    return profile;
}

}  // namespace

Settings read_settings() {
    Settings settings;
    settings.profile = read_profile();
    if (read_choice("METALSIM_LANES", {"ascending", "descending"}) == 1) {
        settings.order = gpu::Order::descending;
    }
    settings.fast_math = read_choice("METALSIM_FAST_MATH", {"0", "1"}) == 1;
    settings.latency = std::chrono::milliseconds(read_number("METALSIM_LATENCY_MS", 0));
    settings.memory = read_number("METALSIM_MEMORY", std::numeric_limits<uint64_t>::max());

    settings.fail_source.text = variable("METALSIM_FAIL_SOURCE");
    settings.skip_source.text = variable("METALSIM_SKIP_SOURCE");
    settings.fail_dispatch.text = variable("METALSIM_FAIL_DISPATCH");
    settings.fail_command_buffer = read_command_buffer_filter("METALSIM_FAIL_COMMAND_BUFFER");
    settings.fail_code = static_cast<int64_t>(read_number("METALSIM_FAIL_CODE", kTimeoutError));

    const bool chosen = settings.fail_command_buffer.first != 0 || !settings.fail_dispatch.text.empty();
    if (settings.profile.fails_command_buffers && !chosen) {
        settings.fail_command_buffer = {1, true};
    }
    return settings;
}

}  // namespace metalsim
