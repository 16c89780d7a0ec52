#pragma once

#include <steinlab/plugin.hpp>

#include <list>
#include <mutex>

namespace steinlab {

/// Loaded data that the runs of a sweep share. Until it is opened it keeps nothing, so a single run can free them.
class Shelf {
public:
    /// From here on it keeps what is in use, and the most recent gigabyte of the rest.
    void open() { is_open_ = true; }

    /// Called from several threads. Those that want what another is loading wait for it.
    std::shared_ptr<const void> take(const std::string& key, const std::function<Origin::Loaded()>& load);

private:
    struct Item {
        std::string key;
        Origin::Loaded loaded;
    };

    bool is_open_ = false;
    std::mutex mutex_;
    /// The most recent first.
    std::list<Item> items_;
};

}  // namespace steinlab
