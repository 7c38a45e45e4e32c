#include "report.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace metalsim {
namespace {

thread_local std::string current_call;

}  // namespace

void set_current_call(std::string call) { current_call = std::move(call); }

void report(const std::string& fault) {
    const std::string line = "metalsim: " + fault + "\n";
    std::fputs(line.c_str(), stderr);

    const char* path = std::getenv("METALSIM_REPORT");
    if (path == nullptr || *path == '\0') {
        return;
    }
    if (std::FILE* file = std::fopen(path, "ae")) {
        std::fputs(line.c_str(), file);
        std::fclose(file);
    }
}

void misuse(const std::string& reason) {
    report(current_call + ": " + reason);
    std::abort();
}

}  // namespace metalsim
