// The C functions of libobjc and Metal. The library exports these and objc_msgSend, and nothing else.

#include <memory>
#include <vector>

#include "device.h"
#include "foundation.h"
#include "object.h"
#include "references.h"
#include "report.h"
#include "settings.h"

namespace metalsim {
namespace {

#ifdef __x86_64__
constexpr bool kHasStructSender = true;
#else
constexpr bool kHasStructSender = false;
#endif

}  // namespace

extern "C" {

// Is called by objc_msgSend, which then jumps to the result. Objective-C ignores a message to nil, but here it is a
// misuse: it means that a failure went unnoticed.
Method::Code metalsim_find_method(Id receiver, Selector selector, bool through_struct_sender) {
    set_current_call("objc_msgSend");
    require_selector(selector);
    set_current_call(selector);

    const Class* isa = Class::with_id(receiver);
    const bool of_class = isa != nullptr;
    if (!of_class) {
        isa = &resolve(receiver, "the receiver")->isa();
    }
    set_current_call(std::string(of_class ? "+[" : "-[") + isa->name() + " " + selector + "]");

    const Method* method = isa->find(selector, of_class);
    if (method == nullptr) {
        misuse("unrecognized selector");
    }
    const bool needs_struct_sender = kHasStructSender && method->returns_struct;
    require(through_struct_sender == needs_struct_sender, "this message must be sent with ",
            needs_struct_sender ? "objc_msgSend_stret" : "objc_msgSend");
    return method->code;
}

#pragma GCC visibility push(default)

Id objc_lookUpClass(const char* name) {
    set_current_call(__func__);
    require(name != nullptr, "the name is null");
    const Class* found = Class::named(name);
    return found == nullptr ? kNil : found->id();
}

Selector sel_registerName(const char* name) {
    set_current_call(__func__);
    require(name != nullptr, "the name is null");
    return register_selector(name);
}

PoolToken objc_autoreleasePoolPush() { return push_pool(); }

void objc_autoreleasePoolPop(PoolToken token) {
    set_current_call(__func__);
    pop_pool(token);
}

Id MTLCreateSystemDefaultDevice() {
    const Settings settings = read_settings();
    return settings.profile.has_default_device ? give_owned(std::make_shared<Device>(settings)) : kNil;
}

Id MTLCopyAllDevices() {
    const Settings settings = read_settings();
    std::vector<Ref<Object>> devices;
    if (settings.profile.has_device) {
        devices.push_back(std::make_shared<Device>(settings));
    }
    return give_owned(std::make_shared<Array>(devices));
}

// Returns how many objects the caller has a reference to. Only the emulator has this, for tests of leaks.
size_t metalsim_live_objects() { return holdings().size(); }

#pragma GCC visibility pop

}  // extern "C"
}  // namespace metalsim
