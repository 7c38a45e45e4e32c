#include "fault.h"

#include <sanitizer/common_interface_defs.h>
#include <unistd.h>
#include <unwind.h>

#include <array>
#include <csignal>
#include <cstring>
#include <string_view>
#include <vector>

#include "../channel.h"
#include "scheduler.h"

namespace metalsim::worker {
namespace {

// What the compiler calls the folder of the standard library.
constexpr std::string_view kLibraryFolder = "<metal>";

std::string suspect_kernel;
Range suspect_image;

// Returns the return addresses that lie in the kernel's object, innermost first.
std::vector<Address> kernel_frames() {
    std::vector<Address> frames;
    _Unwind_Backtrace(
        [](_Unwind_Context* context, void* found) {
            int interrupted = 0;
            const Address address = _Unwind_GetIPInfo(context, &interrupted);
            if (suspect_image.contains(address)) {
                static_cast<std::vector<Address>*>(found)->push_back(interrupted != 0 ? address + 1 : address);
            }
            return _URC_NO_REASON;
        },
        &frames);
    return frames;
}

// Returns "file:line" for each function of the source that the thread is in, innermost first.
std::vector<std::string> source_lines() {
    std::vector<std::string> lines;
    for (const Address frame : kernel_frames()) {
        std::array<char, 8192> inlined{};  // one string for each inlined function, and then an empty one
        __sanitizer_symbolize_pc(bytes_at(frame), "%s:%l", inlined.data(), inlined.size() - 2);
        for (const char* next = inlined.data(); *next != '\0'; next += std::strlen(next) + 1) {
            std::string_view line = next;
            if (line.substr(0, 2) == "./") line.remove_prefix(2);
            const bool unknown = line.substr(line.rfind(':') + 1) == "0";
            if (!unknown && line.find(kLibraryFolder) == std::string_view::npos) lines.emplace_back(line);
        }
    }
    return lines;
}

void on_signal(int signal) {
    switch (signal) {
        case SIGVTALRM:
            fail("it has run for too long, and is taken to hang");
        case SIGFPE:
            fail("undefined behaviour: integer division by zero, or with a result out of range");
        case SIGSEGV:
            fail("an invalid access, or thread memory that does not fit the stack");
        default:
            fail(std::string("undefined behaviour: ") + strsignal(signal));
    }
}

}  // namespace

void catch_signals() {
    static std::array<std::byte, 1 << 19> own_stack;  // a fiber's may be full
    stack_t stack = {};
    stack.ss_sp = own_stack.data();
    stack.ss_size = own_stack.size();
    sigaltstack(&stack, nullptr);

    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK;
    sigset_t caught;
    sigemptyset(&caught);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGVTALRM}) {
        sigaction(signal, &action, nullptr);
        sigaddset(&caught, signal);
    }
    pthread_sigmask(SIG_UNBLOCK, &caught, nullptr);
}

void set_suspect(const std::string& kernel, Range image) {
    suspect_kernel = kernel;
    suspect_image = image;
}

void fail(const std::string& what) {
    const std::vector<std::string> lines = source_lines();
    std::string report = lines.empty() ? "" : lines.front() + ": ";
    report += "kernel " + suspect_kernel + ": " + what;
    if (scheduler.running()) {
        report += " (" + scheduler.describe_thread();
        for (size_t i = 1; i < lines.size(); ++i) report += ", called from " + lines[i];
        report += ")";
    }
    gpu::send_message(gpu::kWorkerSocket, report);
    _exit(1);
}

extern "C" {

void metalsim_undefined(const char* what) { fail(std::string("undefined behaviour: ") + what); }

// NOLINTBEGIN(bugprone-reserved-identifier): these are the sanitizers' own hooks.

// addr2line comes with the linker. Debian's runtime would otherwise insist on llvm-symbolizer, which does not.
const char* __asan_default_options() {
    return "detect_leaks=0:external_symbolizer_path=/usr/bin/addr2line:use_sigaltstack=0";
}

void __ubsan_get_current_report_data(const char** kind, const char** message, const char** file, unsigned* line,
                                     unsigned* column, char** address);

void __ubsan_on_report() {
    const char* kind = nullptr;
    const char* message = nullptr;
    const char* file = nullptr;
    unsigned line = 0;
    unsigned column = 0;
    char* address = nullptr;
    __ubsan_get_current_report_data(&kind, &message, &file, &line, &column, &address);
    metalsim_undefined(message);
}

// NOLINTEND(bugprone-reserved-identifier)

}  // extern "C"

}  // namespace metalsim::worker
