#include "client.h"

#include <sys/mman.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <sstream>

#include "channel.h"
#include "job.h"
#include "process.h"

namespace metalsim::gpu {
namespace {

constexpr size_t kPage = 16384;

Descriptor anonymous_file(const char* name) { return {memfd_create(name, MFD_CLOEXEC), "memfd_create"}; }

void write_at_start(const Descriptor& file, const std::string& content) {
    for (size_t done = 0; done < content.size();) {
        const ssize_t written = pwrite(file.get(), &content[done], content.size() - done, static_cast<off_t>(done));
        if (written < 0 && errno != EINTR) throw_errno("pwrite");
        if (written > 0) done += written;
    }
}

std::string read_from_start(const Descriptor& file) {
    std::string content;
    for (std::array<char, 4096> block{};;) {
        const ssize_t count = pread(file.get(), block.data(), block.size(), static_cast<off_t>(content.size()));
        if (count == 0) return content;
        if (count < 0 && errno != EINTR) throw_errno("pread");
        if (count > 0) content.append(block.data(), count);
    }
}

// Reads what mslc prints. cmd/mslc/main.go has the format.
std::vector<Kernel> parse_kernels(const std::string& output) {
    std::istringstream records(output);
    records >> std::boolalpha;
    std::vector<Kernel> kernels;
    Kernel shared;
    for (std::string kind; records >> kind;) {
        if (kind == "library") {
            std::getline(records >> shared.uses_matrices >> shared.uses_bfloat >> std::ws, shared.object);
        } else if (kind == "kernel") {
            Kernel& kernel = kernels.emplace_back(shared);
            records >> kernel.name >> kernel.max_threads >> kernel.threadgroup_bytes;
        } else if (kind == "buffer" && !kernels.empty()) {
            BufferArgument& buffer = kernels.back().buffers.emplace_back();
            records >> buffer.name >> buffer.index >> buffer.constant_space >> buffer.read_only >> buffer.size >>
                buffer.alignment;
        } else {
            records.setstate(std::ios::failbit);
        }
        if (!records) throw std::runtime_error("cannot read the output of mslc: " + output);
    }
    return kernels;
}

Library run_compiler(const std::string& source, const CompileOptions& options) {
    const Descriptor input = anonymous_file("source");
    const Descriptor output = anonymous_file("library");
    const Descriptor diagnostics = anonymous_file("diagnostics");
    write_at_start(input, source);
    const int status = wait_for(spawn("METALSIM_COMPILER", {options.fast_math ? "-fast-math=true" : "-fast-math=false"},
                                      {{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {diagnostics, STDERR_FILENO}}));
    if (status == 0) return {Library::Status::compiled, "", parse_kernels(read_from_start(output))};
    if (status == 1) return {Library::Status::rejected, read_from_start(diagnostics), {}};
    throw std::runtime_error("mslc ended with status " + std::to_string(status) + ": " + read_from_start(diagnostics));
}

// One sparse file holds all of a device's memory, so that the worker needs a single descriptor.
class MemoryFile {
public:
    const Descriptor& descriptor() const { return file_; }

    Extent reserve(size_t size) {
        const std::lock_guard lock(mutex_);
        const uint64_t end = end_ + (size / kPage + 1) * kPage;
        if (size > kLargest || ftruncate(file_.get(), static_cast<off_t>(end)) != 0) throw std::bad_alloc();
        return {std::exchange(end_, end), size};
    }

    // Frees the pages, even if the worker still has them mapped.
    void release(Extent extent) const {
        fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(extent.start),
                  static_cast<off_t>((extent.size / kPage + 1) * kPage));
    }

private:
    static constexpr size_t kLargest = size_t{1} << 40;

    Descriptor file_ = anonymous_file("metalsim");
    std::mutex mutex_;
    uint64_t end_ = 0;
};

class SharedMemory final : public Memory {
public:
    SharedMemory(std::shared_ptr<MemoryFile> file, size_t size)
        : file_(std::move(file)), extent_(file_->reserve(size)) {
        // The host's pages may be smaller than Apple's, so the start is found within a larger reservation.
        reservation_ = mmap(nullptr, reserved(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (reservation_ == MAP_FAILED) throw std::bad_alloc();
        data_ = static_cast<std::byte*>(reservation_) + -reinterpret_cast<uintptr_t>(reservation_) % kPage;
        if (mmap(data_, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file_->descriptor().get(),
                 static_cast<off_t>(extent_.start)) == MAP_FAILED) {
            munmap(reservation_, reserved());
            throw std::bad_alloc();
        }
    }
    SharedMemory(const SharedMemory&) = delete;
    SharedMemory& operator=(const SharedMemory&) = delete;
    ~SharedMemory() override {
        munmap(reservation_, reserved());
        file_->release(extent_);
    }

    std::byte* data() const override { return data_; }
    size_t size() const override { return extent_.size; }
    Extent extent() const { return extent_; }
    const MemoryFile* file() const { return file_.get(); }

private:
    size_t reserved() const { return extent_.size + 2 * kPage; }

    std::shared_ptr<MemoryFile> file_;
    Extent extent_;
    void* reservation_ = nullptr;
    std::byte* data_ = nullptr;
};

class Worker {
public:
    explicit Worker(const MemoryFile& memory) {
        std::array<int, 2> ends = {};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw_errno("socketpair");
        socket_ = Descriptor(ends[0], "socketpair");
        const Descriptor theirs(ends[1], "socketpair");
        process_ = spawn("METALSIM_WORKER", {}, {{theirs, kWorkerSocket}, {memory.descriptor(), kWorkerMemory}});
    }
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    ~Worker() { stop(); }

    // Returns the report of a fault, after which this worker is of no more use.
    std::optional<std::string> run(Job job) {
        MessageWriter message;
        transfer_job(job, message);
        std::optional<std::string> reply;
        if (send_message(socket_.get(), message.bytes())) reply = receive_message(socket_.get());
        if (!reply) return "kernel " + job.kernel + ": the worker ended with status " + std::to_string(stop());
        return reply->empty() ? std::nullopt : reply;
    }

private:
    // The worker ends as soon as its socket is shut.
    int stop() {
        shutdown(socket_.get(), SHUT_RDWR);
        return process_ == 0 ? 0 : wait_for(std::exchange(process_, 0));
    }

    Descriptor socket_;
    pid_t process_ = 0;
};

JobBuffer bind(const BufferArgument& argument, const Dispatch& dispatch, const MemoryFile& file) {
    const auto binding = std::find_if(dispatch.bindings.begin(), dispatch.bindings.end(),
                                      [&](const Binding& candidate) { return candidate.index == argument.index; });
    const std::string described = "buffer " + argument.name + " at index " + std::to_string(argument.index);
    if (binding == dispatch.bindings.end()) throw std::runtime_error(described + " is not bound");

    JobBuffer buffer;
    buffer.name = argument.name;
    buffer.index = argument.index;
    if (binding->memory == nullptr) {
        buffer.bytes.assign(reinterpret_cast<const char*>(binding->bytes.data()), binding->bytes.size());
        return buffer;
    }
    const auto* memory = dynamic_cast<const SharedMemory*>(binding->memory.get());
    if (memory == nullptr || memory->file() != &file) throw std::runtime_error(described + " is another device's");
    if (binding->offset > memory->size()) throw std::runtime_error(described + " is bound beyond its end");
    buffer.writable = !binding->read_only && !argument.read_only;
    buffer.in_file = true;
    buffer.extent = memory->extent();
    buffer.offset = binding->offset;
    return buffer;
}

Job make_job(const Kernel& kernel, const Dispatch& dispatch, const MemoryFile& file) {
    uint64_t threads = 1;
    for (const uint32_t count : dispatch.threads_per_threadgroup) threads *= std::min(count, kMaxThreads + 1);
    if (threads == 0 || threads > kMaxThreads) throw std::runtime_error("a threadgroup has from 1 to 1024 threads");

    Job job;
    job.object = kernel.object;
    job.kernel = kernel.name;
    job.threadgroups = dispatch.threadgroups;
    job.threads = dispatch.threads_per_threadgroup;
    job.order = dispatch.order;
    job.layout = dispatch.layout;
    job.detect_races = dispatch.detect_races;
    job.cpu_seconds = dispatch.cpu_seconds;
    for (const BufferArgument& argument : kernel.buffers) job.buffers.push_back(bind(argument, dispatch, file));
    return job;
}

}  // namespace

Library compile(const std::string& source, const CompileOptions& options) {
    try {
        return run_compiler(source, options);
    } catch (const std::exception& error) {
        return {Library::Status::broken, error.what(), {}};
    }
}

class Device::State {
public:
    // The file is made on first use, where a failure can be reported.
    std::shared_ptr<MemoryFile> file() {
        const std::lock_guard lock(file_mutex_);
        if (file_ == nullptr) file_ = std::make_shared<MemoryFile>();
        return file_;
    }

    std::optional<std::string> run(Job job) {
        const std::lock_guard lock(worker_mutex_);
        if (!worker_) worker_.emplace(*file());
        std::optional<std::string> fault = worker_->run(std::move(job));
        if (fault) worker_.reset();
        return fault;
    }

private:
    std::mutex file_mutex_;
    std::shared_ptr<MemoryFile> file_;
    std::mutex worker_mutex_;
    std::optional<Worker> worker_;
};

Device::Device() : state_(std::make_unique<State>()) {}

Device::~Device() = default;

std::shared_ptr<Memory> Device::allocate(size_t size) {
    try {
        return std::make_shared<SharedMemory>(state_->file(), size);
    } catch (const std::exception&) {
        return nullptr;
    }
}

std::optional<std::string> Device::run(const Kernel& kernel, const Dispatch& dispatch) {
    try {
        return state_->run(make_job(kernel, dispatch, *state_->file()));
    } catch (const std::exception& error) {
        return "kernel " + kernel.name + ": " + error.what();
    }
}

}  // namespace metalsim::gpu
