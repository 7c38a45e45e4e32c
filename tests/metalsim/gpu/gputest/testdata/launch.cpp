// Obeys commands from standard input, on one emulated GPU, and answers each with a line:
//
//   compile PATH FAST_MATH
//   bind INDEX OFFSET KIND PATH      the file's content as "memory", as "read-only" memory or as "bytes"
//   share INDEX OTHER_INDEX OFFSET   the memory that another index is bound to
//   save INDEX PATH
//   run KERNEL X Y Z THREADS_X THREADS_Y THREADS_Z DESCENDING ROW_MAJOR DETECT_RACES CPU_SECONDS
//
// The answer is "ok" or what went wrong. A run uses every index as it was last bound.

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <sstream>

#include "../../client.h"

namespace {

using namespace metalsim::gpu;

std::string read_file(const std::string& path) {
    std::ostringstream content;
    content << std::ifstream(path).rdbuf();
    return content.str();
}

class Launcher {
public:
    std::string obey(const std::string& command) {
        if (command == "compile") return compile_file();
        if (command == "bind") return bind();
        if (command == "share") return share();
        if (command == "save") return save();
        if (command == "run") return run();
        return "unknown command " + command;
    }

private:
    std::string compile_file() {
        std::string path;
        CompileOptions options;
        std::cin >> std::quoted(path) >> options.fast_math;
        library_ = compile(read_file(path), options);
        return library_.status == Library::Status::compiled ? "ok" : library_.diagnostics;
    }

    std::string bind() {
        Binding binding;
        std::string kind;
        std::string path;
        std::cin >> binding.index >> binding.offset >> kind >> std::quoted(path);
        const std::string content = read_file(path);
        const auto* bytes = reinterpret_cast<const std::byte*>(content.data());
        if (kind == "bytes") {
            binding.bytes.assign(bytes, bytes + content.size());
        } else {
            binding.read_only = kind == "read-only";
            binding.memory = device_.allocate(content.size());
            std::memcpy(binding.memory->data(), bytes, content.size());
        }
        bindings_[binding.index] = binding;
        return "ok";
    }

    std::string share() {
        Binding binding;
        uint32_t other = 0;
        std::cin >> binding.index >> other >> binding.offset;
        binding.memory = bindings_[other].memory;
        bindings_[binding.index] = binding;
        return "ok";
    }

    std::string save() {
        uint32_t index = 0;
        std::string path;
        std::cin >> index >> std::quoted(path);
        const Memory& memory = *bindings_[index].memory;
        std::ofstream(path).write(reinterpret_cast<const char*>(memory.data()),
                                  static_cast<std::streamsize>(memory.size()));
        return "ok";
    }

    std::string run() {
        std::string name;
        Dispatch dispatch;
        bool descending = false;
        bool row_major = false;
        std::cin >> name;
        for (uint32_t& count : dispatch.threadgroups) std::cin >> count;
        for (uint32_t& count : dispatch.threads_per_threadgroup) std::cin >> count;
        std::cin >> descending >> row_major >> dispatch.detect_races >> dispatch.cpu_seconds;
        dispatch.order = descending ? Order::descending : Order::ascending;
        dispatch.layout = row_major ? FragmentLayout::row_major : FragmentLayout::apple;
        for (const auto& [index, binding] : bindings_) dispatch.bindings.push_back(binding);
        for (const Kernel& kernel : library_.kernels) {
            if (kernel.name == name) return device_.run(kernel, dispatch).value_or("ok");
        }
        return "no kernel " + name;
    }

    Device device_;
    Library library_;
    std::map<uint32_t, Binding> bindings_;
};

}  // namespace

int main() {
    Launcher launcher;
    for (std::string command; std::cin >> command;) {
        std::string answer = launcher.obey(command);
        std::replace(answer.begin(), answer.end(), '\n', '\t');
        std::cout << answer << std::endl;
    }
}
