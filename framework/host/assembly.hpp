// From settings to configured plugins, and back.
#pragma once

#include "registry.hpp"
#include "setting.hpp"

#include <mutex>
#include <set>

namespace steinlab {

/// The files that a recipe names, by the place and the text of the setting that does so.
using InputFiles = std::map<std::string, std::filesystem::path>;

/// Makes the plugins of one run, and must outlive them.
class Assembly {
public:
    explicit Assembly(const Registry& registry) : registry_(registry) {}

    /// `setting` is a plugin's name, or a table with its `type` and options. `key` is for messages.
    std::shared_ptr<Plugin> make(const std::string& kind, const Setting& setting, const std::string& key);

    /// Fills the options of something that is not loaded from a library, such as the recipe's top level.
    void configure(Plugin& plugin, const Setting& table, const std::string& key, const std::string& kind = {},
                   const std::string& type = {});

    const Registry& registry() const { return registry_; }

    /// Whether to pass over what a recipe's file, unlike `--set`, says for options that are `training_only`.
    bool is_predicting = false;

    /// The files that went into what was made.
    std::set<std::filesystem::path> libraries;
    InputFiles inputs;

private:
    void fill(const Option& option, const Setting* given, const Setting& parent, const std::string& key);
    void fill_slot(SlotBase& slot, const Setting* given, const Setting& parent, const std::string& key);

    const Registry& registry_;
    std::recursive_mutex mutex_;
};

/// The plugin's table with every default filled in.
Setting resolved(Plugin& plugin);

}  // namespace steinlab
