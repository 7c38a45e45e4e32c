#pragma once

#include <ggml-backend.h>

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// Work that is ready on the device. Making a job also runs it once, and checks its output.
class Job {
public:
    virtual ~Job() = default;

    // Gets so many rounds ready, and returns the operations or tokens in them.
    virtual int plan(int rounds) = 0;

    // Does what was planned, and returns when the device has finished.
    virtual void run() = 0;
};

// A job as tools/peers/cases.py spells it: a word, and some sizes.
struct Request {
    std::string kind;
    std::vector<int64_t> sizes;

    int64_t operator[](size_t i) const { return sizes.at(i); }
};

std::unique_ptr<Job> make_operation(ggml_backend_dev_t device, const Request& request);
std::unique_ptr<Job> make_decoding(ggml_backend_dev_t device, const Request& request);

inline void require(bool condition, const std::string& complaint) {
    if (!condition) throw std::runtime_error(complaint);
}
