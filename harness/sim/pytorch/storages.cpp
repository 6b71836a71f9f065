#include "storages.h"

#include <map>
#include <mutex>

namespace vramlab {
namespace {

struct KnownStorage {
    // It is never locked: dropping the last reference could free memory from inside the model.
    c10::weak_intrusive_ptr<c10::StorageImpl> storage;
    uint64_t end;
};

using StorageMap = std::map<uint64_t, KnownStorage>;

std::mutex storages_lock;
StorageMap &known_storages = *new StorageMap(); // operators may still run while the process exits

// A storage that was resized lies elsewhere.
bool is_there(const StorageMap::value_type &entry) {
    const auto &storage = entry.second.storage;
    return !storage.expired() &&
           reinterpret_cast<uintptr_t>(storage._unsafe_get_target()->data()) == entry.first;
}

} // namespace

void note_storage(const at::Tensor &tensor) {
    if (!is_on_device(tensor) || !tensor.has_storage() || !tensor.storage().nbytes()) return;
    const c10::Storage &storage = tensor.storage();
    const auto start = reinterpret_cast<uintptr_t>(storage.data());
    const uint64_t end = start + storage.nbytes();
    const std::lock_guard<std::mutex> held(storages_lock);
    const auto after =
        known_storages.erase(known_storages.lower_bound(start), known_storages.lower_bound(end));
    known_storages.emplace_hint(after, start, KnownStorage{storage.getWeakStorageImpl(), end});
}

void narrow_to_storage(uint64_t address, uint64_t *start, uint64_t *end) {
    const std::lock_guard<std::mutex> held(storages_lock);
    auto above = known_storages.upper_bound(address);
    while (above != known_storages.end() && !is_there(*above)) above = known_storages.erase(above);
    while (above != known_storages.begin() && !is_there(*std::prev(above)))
        known_storages.erase(std::prev(above));
    if (above != known_storages.end()) *end = std::min(*end, above->first);
    if (above == known_storages.begin()) return;
    const auto &[first, below] = *std::prev(above);
    const bool is_inside = address < below.end;
    *start = std::max(*start, is_inside ? first : below.end);
    if (is_inside) *end = std::min(*end, below.end);
}

} // namespace vramlab
