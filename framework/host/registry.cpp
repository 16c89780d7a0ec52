#include "registry.hpp"

#include <steinlab/files.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/format.h>
#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

#include <mutex>
#include <sstream>

namespace steinlab {
namespace {

namespace fs = std::filesystem;

const steinlab_descriptor& open_library(const fs::path& path) {
    const auto failure = [&](std::string_view why) { return InputError(fmt::format("{} {}.", path.string(), why)); };
    require_library(path);
    boost::dll::shared_library library;
    try {
        // Never unloaded, since objects and exceptions may outlive whoever asked for them.
        library.load(path, boost::dll::load_mode::rtld_now | static_cast<boost::dll::load_mode::type>(RTLD_NODELETE));
    } catch (const std::system_error& error) {
        throw failure(fmt::format("cannot be loaded; rebuild it against this steinlab. {}", error.what()));
    }
    if (!library.has("steinlab_plugin")) throw failure("is not a steinlab plugin: it lacks STEINLAB_PLUGIN");
    const auto& descriptor = library.get<const steinlab_descriptor>("steinlab_plugin");
    if (descriptor.sdk_version != STEINLAB_SDK_VERSION || descriptor.size != sizeof descriptor) {
        throw failure(fmt::format("was built for SDK version {}, and this steinlab has version {}. Rebuild it",
                                  descriptor.sdk_version, STEINLAB_SDK_VERSION));
    }
    if (descriptor.library_abi != library_abi) {
        throw failure("was built with another C++ standard library, or another mode of it. Rebuild it");
    }
    return descriptor;
}

}  // namespace

const std::vector<std::string>& Registry::kinds() {
    static const std::vector<std::string> all{"target",       "model",    "data",      "init",       "sampler",
                                              "kernel",       "schedule", "optimizer", "layer",      "trainer",
                                              "distribution", "writer",   "team",      "environment"};
    return all;
}

const fs::path& Registry::core_library() {
    static const fs::path path = canonical(boost::dll::symbol_location(thread_count));
    return path;
}

Registry::Registry(const std::vector<fs::path>& folders) {
    scan(core_library().parent_path() / "steinlab");
    const char* variable = std::getenv("STEINLAB_PLUGIN_PATH");
    std::istringstream list(variable != nullptr ? variable : "");
    for (std::string folder; std::getline(list, folder, ':');) {
        if (fs::is_directory(folder)) scan(folder);
    }
    for (const fs::path& folder : folders) scan(folder);
}

void Registry::scan(const fs::path& folder) {
    std::error_code error;
    const fs::directory_iterator entries(weakly_canonical(absolute(folder), error), error);
    if (error) throw InputError(fmt::format("The plugin folder {}: {}.", folder.string(), error.message()));
    for (const fs::directory_entry& entry : entries) {
        const std::string stem = entry.path().stem();
        const std::size_t dash = stem.find('-');
        if (entry.path().extension() != ".so" || dash == std::string::npos) continue;
        const fs::path& path = entry.path();
        const auto [known, is_new] = files_.try_emplace({stem.substr(0, dash), stem.substr(dash + 1)}, path);
        const auto& [kind, name] = known->first;
        if (!is_new && !equivalent(known->second, path, error) && std::ranges::count(kinds(), kind) > 0) {
            throw InputError(fmt::format(R"(Two plugins are called {} "{}": {} and {}. Rename or remove one.)", kind,
                                         name, known->second.string(), path.string()));
        }
    }
}

void Registry::require_kind(const std::string& kind) {
    if (std::ranges::count(kinds(), kind) == 0)
        throw InputError(fmt::format(R"("{}" is not a kind of plugin.{})", kind, suggest(kind, kinds())));
}

void Registry::add(const std::string& kind, const std::string& name, std::function<std::shared_ptr<Plugin>()> make) {
    files_[{kind, name}].clear();
    makers_[{kind, name}] = std::move(make);
}

const steinlab_descriptor& Registry::adopt(const fs::path& path) {
    const fs::path whole = absolute(path);
    const steinlab_descriptor& descriptor = open_library(whole);
    files_[{descriptor.kind, descriptor.name}] = whole;
    return descriptor;
}

std::vector<std::string> Registry::names(const std::string& kind) const {
    std::vector<std::string> found;
    for (const auto& [key, path] : files_) {
        if (key.first == kind) found.push_back(key.second);
    }
    return found;
}

bool Registry::has(const std::string& kind, const std::string& name) const {
    return files_.contains({kind, name});
}

const fs::path& Registry::file(const std::string& kind, const std::string& name) const {
    if (!has(kind, name)) {
        throw InputError(fmt::format(R"(There is no {} "{}".{})", kind, name, suggest(name, names(kind))));
    }
    return files_.at({kind, name});
}

const steinlab_descriptor& Registry::load(const std::string& kind, const std::string& name) const {
    static std::mutex mutex;
    static std::map<fs::path, const steinlab_descriptor*> loaded;
    const fs::path& path = file(kind, name);
    const std::lock_guard lock(mutex);
    const steinlab_descriptor*& descriptor = loaded[path];
    if (descriptor == nullptr) descriptor = &open_library(path);
    if (descriptor->kind != kind || descriptor->name != name) {
        throw InputError(fmt::format(R"({0} holds the {1} "{2}", so it must be called {1}-{2}.so.)", path.string(),
                                     descriptor->kind, descriptor->name));
    }
    return *descriptor;
}

std::shared_ptr<Plugin> Registry::create(const std::string& kind, const std::string& name) const {
    if (const auto own = makers_.find({kind, name}); own != makers_.end()) return own->second();
    return std::shared_ptr<Plugin>(static_cast<Plugin*>(load(kind, name).create()));
}

}  // namespace steinlab
