#include "foundation.h"

#include <array>
#include <string_view>

#include "method.h"
#include "references.h"
#include "report.h"
#include "settings.h"

namespace metalsim {
namespace {

constexpr NSUInteger kUTF8StringEncoding = 4;

// Returns the length of the UTF-8 character that the bytes begin with, or 0 if it is malformed.
size_t character_length(std::string_view bytes) {
    const auto lead = static_cast<uint8_t>(bytes[0]);
    if (lead < 0x80) {
        return 1;
    }
    size_t length = 0;
    while (((lead << length) & 0x80) != 0) {
        ++length;
    }
    if (length < 2 || length > 4 || length > bytes.size()) {
        return 0;
    }
    uint32_t code_point = lead & (0x7F >> length);
    for (const char byte : bytes.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) {
            return 0;
        }
        code_point = (code_point << 6) | (byte & 0x3F);
    }
    constexpr std::array<uint32_t, 5> kLeastOfLength = {0, 0, 0x80, 0x800, 0x10000};
    const bool surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    return code_point >= kLeastOfLength[length] && code_point <= 0x10FFFF && !surrogate ? length : 0;
}

bool is_utf8(std::string_view bytes) {
    while (!bytes.empty()) {
        const size_t length = character_length(bytes);
        if (length == 0) {
            return false;
        }
        bytes.remove_prefix(length);
    }
    return true;
}

}  // namespace

const Class String::kClass("NSString", &Object::kClass,
                           {
                               method<&String::with_c_string>("stringWithCString:encoding:"),
                               method<&String::utf8>("UTF8String"),
                           });

Ref<String> String::with_c_string(const char* bytes, NSUInteger encoding) {
    require(bytes != nullptr, "the C string is null");
    require(encoding == kUTF8StringEncoding, "the encoding ", encoding, " is not NSUTF8StringEncoding");
    return is_utf8(bytes) ? std::make_shared<String>(bytes) : nullptr;
}

const Class Array::kClass("NSArray", &Object::kClass,
                          {
                              method<&Array::count>("count"),
                              method<&Array::object_at>("objectAtIndex:"),
                          });

Ref<Object> Array::object_at(NSUInteger index) {
    require(index < count(), "the index ", index, " is beyond the array's ", count(), " elements");
    return elements_[index];
}

const Class Error::kClass("NSError", &Object::kClass,
                          {
                              method<&Error::code>("code"),
                              method<&Error::localized_description>("localizedDescription"),
                          });

void set_error(Id* error, NSInteger code, const std::string& description) {
    if (error != nullptr) {
        *error = give_autoreleased(std::make_shared<Error>(code, description));
    }
}

const Class ProcessInfo::kClass("NSProcessInfo", &Object::kClass,
                                {
                                    method<&ProcessInfo::shared>("processInfo"),
                                    method<&ProcessInfo::operating_system_version>("operatingSystemVersion"),
                                });

// The three numbers differ, so that a caller that mixes them up shows it.
ProcessInfo::OperatingSystemVersion ProcessInfo::operating_system_version() {
    return {read_settings().profile.macos, 6, 1};
}

}  // namespace metalsim
