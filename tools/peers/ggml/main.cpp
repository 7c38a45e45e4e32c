// Runs jobs on ggml's Vulkan backend for tools/peers/run.py. tools/peers/peer.py has the protocol.

#include <llama.h>

#include <chrono>
#include <filesystem>
#include <iostream>
#include <iterator>
#include <map>
#include <sstream>

#include "job.h"

namespace {

std::string matrix_units = "unknown";

// Only the log tells which of its modes ggml is in.
void on_log(ggml_log_level level, const char* text, void*) {
    const std::string line = text, label = "matrix cores: ";
    if (const size_t at = line.find(label); at != std::string::npos) {
        std::istringstream(line.substr(at + label.size())) >> matrix_units;
    } else if (level == GGML_LOG_LEVEL_ERROR) {
        std::cerr << line;
    }
}

void answer(ggml_backend_dev_t device, const std::string& line) {
    static std::map<std::pair<std::string, std::vector<int64_t>>, std::unique_ptr<Job>> jobs;
    std::istringstream words(line);
    int rounds = 0;
    Request request;
    require(words >> rounds >> request.kind && rounds > 0, "a request starts with its rounds and a job");
    request.sizes.assign(std::istream_iterator<int64_t>(words), {});

    std::unique_ptr<Job>& job = jobs[{request.kind, request.sizes}];
    const bool is_model = request.kind == "prompt" || request.kind == "decode";
    if (!job) job = is_model ? make_decoding(device, request) : make_operation(device, request);

    const int repeats = job->plan(rounds);
    const auto start = std::chrono::steady_clock::now();
    job->run();
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    std::cout << took.count() << ' ' << repeats << std::endl;
}

}  // namespace

int main() {
    llama_log_set(on_log, nullptr);
    ggml_backend_load_all_from_path(std::filesystem::read_symlink("/proc/self/exe").parent_path().c_str());
    llama_backend_init();
    ggml_backend_dev_t device = ggml_backend_dev_by_name("Vulkan0");
    if (device == nullptr) {
        std::cout << "error: ggml finds no GPU; a software driver needs GGML_VK_VISIBLE_DEVICES=0" << std::endl;
        return 1;
    }
    std::cout << "ggml " << ggml_version() << " on " << ggml_backend_dev_description(device)
              << ", matrix units: " << matrix_units << std::endl;

    for (std::string line; std::getline(std::cin, line);) {
        try {
            answer(device, line);
        } catch (const std::exception& problem) {
            std::cout << "error: " << problem.what() << std::endl;
        }
    }
    // Static destructors would free the jobs after their models and the backend.
    std::_Exit(0);
}
