// A plugin's schema. Declared once, it drives validation, `describe`, `--set` and the resolved recipe.
#pragma once

#include <steinlab/descriptor.h>

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace steinlab {

class Plugin;

/// A number or a word, such as a bandwidth or a class label. The empty word means "not given".
using NumberOrText = std::variant<std::string, double>;

/// The host's side of `Slot`.
struct SlotBase {
    std::string kind;
    std::string fallback;
    std::shared_ptr<Plugin> plugin;
    std::function<std::shared_ptr<Plugin>()> make;
};

/// An option whose value is another plugin.
template <class Kind>
struct Slot : SlotBase {
    /// `preset` is the default as a recipe would write it: `rbf`, or `{ type = "adam", rate = 0.01 }`.
    /// Without one the slot stays empty unless the recipe fills it.
    explicit Slot(std::string preset = {}) : SlotBase{Kind::kind, std::move(preset), {}, {}} {}

    explicit operator bool() const { return plugin != nullptr; }
    Kind* get() const { return static_cast<Kind*>(plugin.get()); }
    Kind* operator->() const { return get(); }
    Kind& operator*() const { return *get(); }
    /// Another instance with the same options.
    std::shared_ptr<Kind> fresh() const { return std::static_pointer_cast<Kind>(make()); }
};

/// The host's side of `Slots`.
struct SlotsBase {
    std::string kind;
    std::vector<std::shared_ptr<Plugin>> plugins;
};

/// An option whose value is a list of plugins.
template <class Kind>
struct Slots : SlotsBase {
    Slots() : SlotsBase{Kind::kind, {}} {}

    std::vector<std::shared_ptr<Kind>> all() const {
        std::vector<std::shared_ptr<Kind>> result;
        result.reserve(plugins.size());
        for (const auto& plugin : plugins) result.push_back(std::static_pointer_cast<Kind>(plugin));
        return result;
    }
};

/// One key of a recipe, bound to the member that receives it. The member's value beforehand is the default;
/// an empty string, path, list or optional means that there is none. A list also accepts a single item.
struct Option {
    template <class T>
    using List = std::vector<T>;
    using Member = std::variant<bool*, int*, std::int64_t*, double*, std::string*, std::filesystem::path*,
                                NumberOrText*, std::optional<bool>*, std::optional<int>*, std::optional<double>*,
                                List<int>*, List<double>*, List<std::string>*, List<NumberOrText>*, List<List<double>>*,
                                List<List<NumberOrText>>*, List<List<List<double>>>*, SlotBase*, SlotsBase*,
                                Plugin* /* a table of options that has no `type` */>;
    struct Bound {
        double value;
        bool inclusive;
    };

    std::string name;
    std::string help;
    Member member;
    bool is_required = false;
    bool is_training_only = false;
    Bound lowest{-std::numeric_limits<double>::infinity(), false};
    Bound highest{std::numeric_limits<double>::infinity(), false};
    std::vector<std::string> choices{};

    // Limits hold for every number in a list, and choices for every word.
    Option& at_least(double value) { return set(lowest, {value, true}); }
    Option& above(double value) { return set(lowest, {value, false}); }
    Option& at_most(double value) { return set(highest, {value, true}); }
    Option& below(double value) { return set(highest, {value, false}); }
    Option& positive() { return above(0); }
    Option& one_of(std::vector<std::string> words) { return set(choices, std::move(words)); }
    Option& required() { return set(is_required, true); }
    /// For data: it describes the training file or its split, so `steinlab predict` does not carry it over.
    Option& training_only() { return set(is_training_only, true); }

private:
    template <class T>
    Option& set(T& field, T value) {
        field = std::move(value);
        return *this;
    }
};

class STEINLAB_API Options {
public:
    /// The reference is for adding limits, and lasts until the next `add`.
    template <class T>
    Option& add(const char* name, T& member, const char* help) {
        return append(name, &member, help);
    }

    const std::vector<Option>& all() const { return options_; }

private:
    Option& append(const char* name, Option::Member member, const char* help);

    std::vector<Option> options_;
};

}  // namespace steinlab
