#include "references.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

namespace metalsim {
namespace {

// What became of an object that the caller has lost. Only the latest are kept, so that memory stays flat.
struct Tombstone {
    Id id;
    const Class* isa;
    const char* fate;
};
constexpr size_t kMaxTombstones = 4096;

std::mutex references_mutex;
std::map<Id, Holding> held;
std::deque<Tombstone> tombstones;  // the latest first

struct Pool {
    PoolToken token;
    std::vector<Id> objects;
};
thread_local std::vector<Pool> pools;
std::atomic<uintptr_t> next_pool_token{0x700000000000};

using Count = size_t Holding::*;

// Needs the mutex.
Holding& find_holding(Id id, const char* role) {
    require(id != kNil, role, " is nil");
    const auto found = held.find(id);
    if (found != held.end()) {
        return found->second;
    }
    for (const Tombstone& tombstone : tombstones) {
        require(tombstone.id != id, role, " is an ", tombstone.isa->name(), " that ", tombstone.fate);
    }
    misuse(text(role, ", 0x", std::hex, static_cast<uintptr_t>(id), ", is not a live object"));
}

Id add_reference(const Ref<Object>& object, Count count) {
    const std::lock_guard lock(references_mutex);
    Holding& holding = held[object->id()];
    holding.object = object;
    ++(holding.*count);
    return object->id();
}

void drop_reference(Id id, Count count, const char* fate) {
    std::unique_lock lock(references_mutex);
    Holding& holding = find_holding(id, "the receiver");
    require(holding.*count > 0, "over-release: only an autorelease pool holds this object");
    --(holding.*count);
    if (holding.owned + holding.autoreleased > 0) {
        return;
    }

    const Ref<Object> object = std::move(holding.object);
    held.erase(id);
    tombstones.push_front({id, &object->isa(), fate});
    if (tombstones.size() > kMaxTombstones) {
        tombstones.pop_back();
    }
    lock.unlock();
    object->abandoned();
}

}  // namespace

Id give_owned(const Ref<Object>& object) { return object ? add_reference(object, &Holding::owned) : kNil; }

Id give_autoreleased(const Ref<Object>& object) {
    if (!object) {
        return kNil;
    }
    require(!pools.empty(), "an ", object->isa().name(), " is autoreleased with no pool on this thread");
    pools.back().objects.push_back(object->id());
    return add_reference(object, &Holding::autoreleased);
}

void release_owned(Id id) { drop_reference(id, &Holding::owned, "was already released"); }

PoolToken push_pool() {
    const auto token = static_cast<PoolToken>(next_pool_token++);
    pools.push_back({token, {}});
    return token;
}

void pop_pool(PoolToken token) {
    const auto is_open = [token] {
        return std::any_of(pools.begin(), pools.end(), [token](const Pool& pool) { return pool.token == token; });
    };
    require(is_open(), "the pool was pushed on another thread, or is already popped");
    while (is_open()) {
        const Pool pool = std::move(pools.back());
        pools.pop_back();
        for (auto id = pool.objects.rbegin(); id != pool.objects.rend(); ++id) {
            drop_reference(*id, &Holding::autoreleased, "went when its autorelease pool drained");
        }
    }
}

Ref<Object> resolve(Id id, const char* role) {
    const std::lock_guard lock(references_mutex);
    return find_holding(id, role).object;
}

std::vector<Holding> holdings() {
    const std::lock_guard lock(references_mutex);
    std::vector<Holding> all;
    all.reserve(held.size());
    for (const auto& [id, holding] : held) {
        all.push_back(holding);
    }
    return all;
}

}  // namespace metalsim
