#pragma once

#include "shelf.hpp"

#include <steinlab/plugin.hpp>

#include <map>

namespace steinlab {

/// The plugins on this machine. A library's file name, KIND-NAME.so, says what it holds, so only those that are
/// asked for get loaded.
class Registry {
public:
    /// Every kind of plugin.
    static const std::vector<std::string>& kinds();

    /// An InputError unless it is one.
    static void require_kind(const std::string& kind);
    /// The others are found by their names alone.
    static bool stands_in_recipes(const std::string& kind) {
        return kind != "distribution" && kind != "writer" && kind != "team";
    }
    static const std::filesystem::path& core_library();

    /// Looks beside the core library, in STEINLAB_PLUGIN_PATH and in `folders`.
    explicit Registry(const std::vector<std::filesystem::path>& folders = {});

    /// A plugin of the program's own, which has no file.
    void add(const std::string& kind, const std::string& name, std::function<std::shared_ptr<Plugin>()> make);
    /// Takes a library whatever it is called, in place of any other of its kind and name.
    const steinlab_descriptor& adopt(const std::filesystem::path& path);

    std::vector<std::string> names(const std::string& kind) const;
    bool has(const std::string& kind, const std::string& name) const;
    const std::filesystem::path& file(const std::string& kind, const std::string& name) const;

    /// Loads the library for good. One that is damaged, stale or no plugin is an InputError.
    const steinlab_descriptor& load(const std::string& kind, const std::string& name) const;
    /// An instance with its default options.
    std::shared_ptr<Plugin> create(const std::string& kind, const std::string& name) const;

    /// What the plugins have loaded and can share.
    Shelf& shelf() const { return *shelf_; }

private:
    void scan(const std::filesystem::path& folder);

    std::map<std::pair<std::string, std::string>, std::filesystem::path> files_;
    std::map<std::pair<std::string, std::string>, std::function<std::shared_ptr<Plugin>()>> makers_;
    std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

}  // namespace steinlab
