// Messages between the client and its worker, over a stream socket.
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace metalsim::gpu {

// The descriptors that the worker starts with.
constexpr int kWorkerSocket = 3;
constexpr int kWorkerMemory = 4;

// Builds a message. Both ends are 64-bit and little-endian, so a value travels as its bytes.
class MessageWriter {
public:
    template <typename T>
    void operator()(const T& value) {
        static_assert(std::is_trivially_copyable_v<T>);
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    void operator()(const std::string& text) {
        (*this)(uint64_t{text.size()});
        bytes_ += text;
    }
    const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

class MessageReader {
public:
    explicit MessageReader(std::string_view bytes) : rest_(bytes) {}

    template <typename T>
    void operator()(T& value) {
        const std::string_view bytes = take(sizeof value);
        std::memcpy(&value, bytes.data(), bytes.size());
    }
    void operator()(std::string& text) {
        uint64_t size = 0;
        (*this)(size);
        text = take(size);
    }

private:
    std::string_view take(size_t size) {
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    std::string_view rest_;
};

// Returns false if the other end has gone.
inline bool send_message(int socket, const std::string& message) {
    MessageWriter framed;
    framed(message);
    for (std::string_view rest = framed.bytes(); !rest.empty();) {
        const ssize_t sent = send(socket, rest.data(), rest.size(), MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR) return false;
        if (sent > 0) rest.remove_prefix(sent);
    }
    return true;
}

inline bool receive_exactly(int socket, void* destination, size_t size) {
    for (size_t done = 0; done < size;) {
        // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): the lock is what makes dispatches take turns.
        const ssize_t received = recv(socket, static_cast<char*>(destination) + done, size - done, 0);
        if (received == 0 || (received < 0 && errno != EINTR)) return false;
        if (received > 0) done += received;
    }
    return true;
}

// Returns nothing if the other end has gone.
inline std::optional<std::string> receive_message(int socket) {
    uint64_t size = 0;
    if (!receive_exactly(socket, &size, sizeof size)) return std::nullopt;
    std::string message(size, '\0');
    if (!receive_exactly(socket, message.data(), size)) return std::nullopt;
    return message;
}

}  // namespace metalsim::gpu
