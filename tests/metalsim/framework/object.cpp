#include "object.h"

#include <atomic>
#include <mutex>
#include <set>
#include <utility>

#include "method.h"
#include "references.h"
#include "report.h"
#include "settings.h"

namespace metalsim {
namespace {

// A function, because classes enter it while other files' constants are being made.
std::vector<const Class*>& all_classes() {
    static std::vector<const Class*> classes;
    return classes;
}

// Ids look like addresses, far from any that a small number could be mistaken for.
std::atomic<uintptr_t> next_id{0x600000000000};
constexpr uintptr_t kIdSpacing = 16;

std::mutex selectors_mutex;
std::set<std::string> selector_names;
std::set<Selector> selectors;  // the addresses of the names

}  // namespace

Class::Class(const char* name, const Class* base, std::vector<Method> methods)
    : name_(name), base_(base), methods_(std::move(methods)) {
    all_classes().push_back(this);
}

const Class* Class::named(const std::string& name) {
    for (const Class* candidate : all_classes()) {
        if (name == candidate->name()) {
            return candidate;
        }
    }
    return nullptr;
}

const Class* Class::with_id(Id id) {
    for (const Class* candidate : all_classes()) {
        if (id == candidate->id()) {
            return candidate;
        }
    }
    return nullptr;
}

Id Class::id() const { return Id{reinterpret_cast<uintptr_t>(this)}; }

const Method* Class::find(Selector selector, bool of_class) const {
    for (const Class* owner = this; owner != nullptr; owner = owner->base_) {
        for (const Method& method : owner->methods_) {
            if (method.of_class == of_class && method.selector == selector) {
                const bool too_new = method.since_macos != 0 && method.since_macos > read_settings().profile.macos;
                return too_new ? nullptr : &method;
            }
        }
    }
    return nullptr;
}

const Class Object::kClass("NSObject", nullptr,
                           {
                               method<&Object::retain>("retain"),
                               method<&Object::release>("release"),
                               method<&Object::responds_to>("respondsToSelector:"),
                           });

Object::Object(const Class& isa) : isa_(isa), id_(static_cast<Id>(next_id.fetch_add(kIdSpacing))) {}

Id Object::retain() { return give_owned(shared_from_this()); }

void Object::release() { release_owned(id_); }

bool Object::responds_to(Selector selector) {
    require_selector(selector);
    return isa_.find(selector, false) != nullptr;
}

Selector register_selector(const char* name) {
    const std::lock_guard lock(selectors_mutex);
    const Selector selector = selector_names.insert(name).first->c_str();
    selectors.insert(selector);
    return selector;
}

void require_selector(Selector selector) {
    const std::lock_guard lock(selectors_mutex);
    require(selectors.count(selector) != 0, "the selector did not come from sel_registerName");
}

}  // namespace metalsim
