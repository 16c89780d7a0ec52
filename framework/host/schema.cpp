#include "schema.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

namespace steinlab {
namespace {

template <class T>
constexpr bool is_list = false;
template <class T>
constexpr bool is_list<std::vector<T>> = true;
template <class T>
constexpr bool is_optional = false;
template <class T>
constexpr bool is_optional<std::optional<T>> = true;
template <class T>
constexpr bool holds_plugins = std::is_same_v<T, SlotBase> || std::is_same_v<T, SlotsBase> || std::is_same_v<T, Plugin>;

std::string limits(const Option& option) {
    std::vector<std::string> parts;
    const auto& [low, high] = std::pair(option.lowest, option.highest);
    if (std::isfinite(low.value))
        parts.push_back(fmt::format("{} {}", low.inclusive ? "at least" : "above", low.value));
    if (std::isfinite(high.value))
        parts.push_back(fmt::format("{} {}", high.inclusive ? "at most" : "below", high.value));
    return parts.empty() ? "" : fmt::format(" ({})", fmt::join(parts, " and "));
}

std::string words(const Option& option) {
    std::vector<std::string> shown;
    shown.reserve(option.choices.size());
    for (const std::string& choice : option.choices) shown.push_back(to_toml({choice}));
    return shown.empty() ? "text" : fmt::format("one of {}", fmt::join(shown, ", "));
}

template <class T>
std::string describe(const Option& option) {
    if constexpr (std::is_same_v<T, bool>) {
        return "true or false";
    } else if constexpr (std::is_arithmetic_v<T>) {
        return (std::is_integral_v<T> ? "a whole number" : "a number") + limits(option);
    } else if constexpr (std::is_same_v<T, std::string>) {
        return words(option);
    } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
        return "a path";
    } else if constexpr (std::is_same_v<T, NumberOrText>) {
        return describe<double>(option) + " or " + words(option);
    } else if constexpr (is_optional<T>) {
        return describe<typename T::value_type>(option);
    } else if constexpr (is_list<T>) {
        return "a list, each item " + describe<typename T::value_type>(option);
    } else {
        return "a table";
    }
}

struct Reader {
    const Option& option;
    const std::string& key;
    const Setting& setting;

    template <class T>
    [[noreturn]] void refuse(const std::string& hint = {}) const {
        throw InputError(fmt::format("{} must be {}.{}", cite(key, setting), describe<T>(option), hint));
    }

    std::optional<double> number() const {
        double value = NAN;
        if (const auto* whole = std::get_if<std::int64_t>(&setting.value)) value = static_cast<double>(*whole);
        if (const auto* real = std::get_if<double>(&setting.value)) value = *real;
        const auto& [low, high] = std::pair(option.lowest, option.highest);
        const bool fits = (low.inclusive ? value >= low.value : value > low.value) &&
                          (high.inclusive ? value <= high.value : value < high.value);
        return fits ? std::optional(value) : std::nullopt;
    }

    template <class T>
    std::string word() const {
        const auto* text = std::get_if<std::string>(&setting.value);
        if (text == nullptr) refuse<T>();
        if (option.choices.empty() || std::ranges::count(option.choices, *text) > 0) return *text;
        const std::string hint = suggest(*text, option.choices);
        refuse<T>(hint.ends_with('?') ? hint : "");
    }

    template <class T>
    T whole_number() const {
        const auto value = number();
        if (!value || *value != std::floor(*value)) refuse<T>();
        const auto* exact = std::get_if<std::int64_t>(&setting.value);
        if (exact != nullptr && std::in_range<T>(*exact)) return static_cast<T>(*exact);
        if (std::abs(*value) >= static_cast<double>(std::numeric_limits<T>::max())) {
            refuse<T>(fmt::format(" The largest is {}.", std::numeric_limits<T>::max()));
        }
        return static_cast<T>(*value);
    }

    template <class T>
    T list() const {
        using Item = typename T::value_type;
        const auto* items = std::get_if<Setting::List>(&setting.value);
        if (items == nullptr) return T{read<Item>()};
        T result;
        for (const Setting& item : *items) {
            const std::string item_key = fmt::format("{}[{}]", key, result.size() + 1);
            result.push_back(Reader{option, item_key, item}.read<Item>());
        }
        return result;
    }

    template <class T>
    T read() const {
        if constexpr (std::is_same_v<T, bool>) {
            if (!std::holds_alternative<bool>(setting.value)) refuse<T>();
            return std::get<bool>(setting.value);
        } else if constexpr (std::is_integral_v<T>) {
            return whole_number<T>();
        } else if constexpr (std::is_same_v<T, double>) {
            if (const auto value = number()) return *value;
            refuse<T>();
        } else if constexpr (std::is_same_v<T, std::string>) {
            return word<T>();
        } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
            if (word<T>().empty() && option.is_required) refuse<T>();
            if (word<T>().empty()) return {};
            const auto path = setting.source->folder / word<T>();
            std::error_code error;
            const auto real = canonical(path, error);
            if (!error) return real;
            throw InputError(fmt::format("{} cannot be opened. {}: {}.", cite(key, setting),
                                         path.lexically_normal().string(), error.message()));
        } else if constexpr (std::is_same_v<T, NumberOrText>) {
            if (const auto value = number()) return *value;
            return word<T>();
        } else if constexpr (is_optional<T>) {
            return read<typename T::value_type>();
        } else {
            return list<T>();
        }
    }
};

template <class T>
std::optional<Setting> written(const T& value) {
    if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
        return Setting{value};
    } else if constexpr (std::is_integral_v<T>) {
        return Setting{std::int64_t{value}};
    } else if constexpr (std::is_same_v<T, NumberOrText>) {
        return std::visit([](const auto& held) { return written(held); }, value);
    } else if constexpr (is_optional<T>) {
        return value ? written(*value) : std::nullopt;
    } else if constexpr (is_list<T>) {
        Setting::List items;
        for (const auto& item : value) items.push_back(written(item).value_or(Setting{std::string()}));
        return items.empty() ? std::nullopt : std::optional(Setting{items});
    } else if constexpr (holds_plugins<T>) {
        return std::nullopt;
    } else {
        return value.empty() ? std::nullopt : std::optional(Setting{std::string(value)});
    }
}

}  // namespace

std::vector<Option> options_of(Plugin& plugin) {
    Options options;
    plugin.declare(options);
    plugin.declare_kind(options);
    return options.all();
}

std::string cite(const std::string& key, const Setting& setting) {
    constexpr std::size_t longest = 60;
    std::string value = to_toml(setting);
    if (value.size() > longest) value = value.substr(0, value.find_last_of(" /[", longest) + 1) + "...";
    return fmt::format("{}: {} = {}", setting.place(), key, value);
}

void assign(const Option& option, const std::string& key, const Setting& setting) {
    std::visit(
        [&]<class T>(T* member) {
            if constexpr (!holds_plugins<T>) *member = Reader{option, key, setting}.read<T>();
        },
        option.member);
}

std::optional<Setting> current_value(const Option& option) {
    return std::visit([](const auto* member) { return written(*member); }, option.member);
}

std::string expectation(const Option& option) {
    if (const auto* const* slot = std::get_if<SlotBase*>(&option.member)) return "a plugin of kind " + (*slot)->kind;
    if (const auto* const* slots = std::get_if<SlotsBase*>(&option.member))
        return "a list of plugins of kind " + (*slots)->kind;
    return std::visit([&]<class T>(T* /*member*/) { return describe<T>(option); }, option.member);
}

}  // namespace steinlab
