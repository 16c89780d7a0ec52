// What all plugins have in common. A plugin derives from one kind (target.hpp, kernel.hpp, ...) and ends with
// STEINLAB_PLUGIN. It never prints and never writes files; it reports trouble by throwing.
#pragma once

#include <steinlab/errors.hpp>
#include <steinlab/options.hpp>
#include <steinlab/view.hpp>

#include <utility>

namespace steinlab {

/// The host, as one plugin sees it.
class Origin {
public:
    virtual ~Origin() = default;
    /// Where the option was set and to what, as the start of a message: `boston.toml:14: sampler.steps = 0`.
    virtual std::string locate(std::string_view option) const = 0;
    /// Where byte `offset` of a text option stands: `schools.toml:12:9`.
    virtual std::string locate_in(std::string_view option, std::size_t offset) const = 0;
    /// The plugins of a kind that `make` can give.
    virtual std::vector<std::string> names(std::string_view kind) const = 0;
    virtual std::shared_ptr<Plugin> make(std::string_view kind, std::string_view setting) const = 0;
    /// Something that is slow to load and that the runs of a sweep can share, and its size in bytes.
    using Loaded = std::pair<std::shared_ptr<const void>, Index>;
    virtual std::shared_ptr<const void> shared(const std::string& key, const std::function<Loaded()>& load) const = 0;
    /// The plugin's present options as a TOML table, with those of the table `changes` put in.
    virtual std::string setting(Plugin& plugin, std::string_view changes = "{}") const = 0;

    /// The plugin's name; empty for a table of options.
    std::string type;
};

class STEINLAB_API Plugin {
public:
    Plugin() = default;
    Plugin(const Plugin&) = delete;
    Plugin& operator=(const Plugin&) = delete;
    virtual ~Plugin();

    /// Binds the plugin's options to its members, which the host then fills from the recipe. The resolved recipe
    /// is read back from the members after set-up, so a default that is worked out there is recorded too.
    virtual void declare(Options& /*options*/) {}

    /// The options that every plugin of a kind has. Only the kinds of the SDK override it.
    virtual void declare_kind(Options& /*options*/) {}

    /// Throws an InputError that gives the file, line, key and value of `option` and then `rule`, as in
    /// `refuse("covariance", "must be symmetric.")`. An empty `option` stands for the whole plugin.
    [[noreturn]] void refuse(std::string_view option, std::string_view rule) const;

    /// The value of a list `option` for each coordinate: a single one is repeated, and another length is refused.
    std::vector<double> per_coordinate(std::string_view option, const std::vector<double>& values,
                                       Index dimension) const;

    /// Asks the host for another plugin. `setting` is written as in a recipe: `imq` or `{ type = "imq" }`.
    template <class Kind>
    std::shared_ptr<Kind> make(std::string_view setting) const {
        return std::static_pointer_cast<Kind>(origin->make(Kind::kind, setting));
    }

    /// What `load()` returns, which the runs of a sweep then share. `key` must tell it from anything else that this
    /// type of plugin loads, and `bytes(value)` is its size, roughly.
    template <class Load, class Bytes>
    auto shared(const std::string& key, Load load, Bytes bytes) const {
        using Value = std::invoke_result_t<Load>;
        return std::static_pointer_cast<const Value>(origin->shared(origin->type + ' ' + key, [&] {
            const auto value = std::make_shared<Value>(load());
            return Origin::Loaded(value, bytes(*value));
        }));
    }

    /// A new plugin with this one's options, but for `changes`: `{ units = 3 }`.
    template <class Kind>
    std::shared_ptr<Kind> vary(std::string_view changes) {
        return make<Kind>(origin->setting(*this, changes));
    }

    /// Set by the host.
    std::shared_ptr<const Origin> origin;
};

/// These sizes differ between libstdc++'s two ABIs, its debug mode and libc++.
inline constexpr uint32_t library_abi = sizeof(std::string) << 8 | sizeof(std::vector<int>);

}  // namespace steinlab

/// Exports `Type` under `name`. The library's file must be called KIND-NAME.so.
#define STEINLAB_PLUGIN(Type, name, summary)                              \
    extern "C" STEINLAB_API const steinlab_descriptor steinlab_plugin = { \
        sizeof(steinlab_descriptor),                                      \
        STEINLAB_SDK_VERSION,                                             \
        steinlab::library_abi,                                            \
        Type::kind,                                                       \
        name,                                                             \
        summary,                                                          \
        []() -> void* { return static_cast<steinlab::Plugin*>(std::make_unique<Type>().release()); }}
