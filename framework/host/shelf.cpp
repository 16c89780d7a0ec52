#include "shelf.hpp"

namespace steinlab {

std::shared_ptr<const void> Shelf::take(const std::string& key, const std::function<Origin::Loaded()>& load) {
    constexpr Index most_bytes = Index{1} << 30;
    if (!is_open_) return load().first;
    const std::lock_guard lock(mutex_);
    if (const auto found = std::ranges::find(items_, key, &Item::key); found != items_.end()) {
        items_.splice(items_.begin(), items_, found);
    } else {
        items_.push_front({key, load()});
    }
    auto wanted = items_.front().loaded.first;
    Index bytes = 0;
    items_.remove_if([&](const Item& item) {
        return (bytes += item.loaded.second) > most_bytes && item.loaded.first.use_count() == 1;
    });
    return wanted;
}

}  // namespace steinlab
