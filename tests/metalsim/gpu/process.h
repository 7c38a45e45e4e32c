// Descriptors and child processes, for the client.
#pragma once

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace metalsim::gpu {

[[noreturn]] inline void throw_errno(const std::string& action) {
    throw std::system_error(errno, std::generic_category(), action);
}

// Owns an open file.
class Descriptor {
public:
    Descriptor() = default;
    // Takes the result of the named system call, and throws if that failed.
    Descriptor(int number, const char* call) : number_(number) {
        if (number < 0) throw_errno(call);
    }
    Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~Descriptor() {
        if (number_ >= 0) close(number_);
    }
    int get() const { return number_; }

private:
    int number_ = -1;
};

// A descriptor of ours, and its number in a child.
struct Inherited {
    const Descriptor& ours;
    int theirs;
};

// Starts the program that an environment variable names.
inline pid_t spawn(const char* variable, std::vector<std::string> arguments, const std::vector<Inherited>& inherited) {
    const char* program = std::getenv(variable);
    if (program == nullptr || *program == '\0') {
        throw std::runtime_error(std::string(variable) + " is not set: use tests/metalsim/run");
    }
    arguments.insert(arguments.begin(), program);
    std::vector<char*> pointers(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); ++i) pointers[i] = arguments[i].data();

    // Copies with high numbers, so that placing one does not close another.
    constexpr int kAboveInherited = 10;
    std::vector<Descriptor> copies;
    copies.reserve(inherited.size());
    for (const Inherited& file : inherited) {
        copies.emplace_back(fcntl(file.ours.get(), F_DUPFD_CLOEXEC, kAboveInherited), "fcntl");
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < inherited.size(); ++i) {
        posix_spawn_file_actions_adddup2(&actions, copies[i].get(), inherited[i].theirs);
    }
    pid_t child = 0;
    const int error = posix_spawn(&child, program, &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "start " + arguments[0]);
    return child;
}

// Waits for a child to end, and returns its status as a shell would give it.
inline int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0) {
        if (errno != EINTR) return -1;
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace metalsim::gpu
