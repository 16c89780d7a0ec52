#include "sweep.hpp"

#include "recipe.hpp"
#include "schema.hpp"

#include <fmt/core.h>

namespace steinlab {
namespace {

struct FirstOptions final : Plugin {
    std::filesystem::path recipe;
    std::string key;

    void declare(Options& options) override {
        options.add("recipe", recipe, "Runs before this one").required();
        options.add("key", key, "Is set to the folder of that run").required();
    }
};

void pin(Setting& setting, const InputFiles& inputs) {
    if (auto* table = std::get_if<Setting::Table>(&setting.value)) {
        for (Entry& entry : *table) pin(entry.setting, inputs);
    } else if (auto* items = std::get_if<Setting::List>(&setting.value)) {
        for (Setting& item : *items) pin(item, inputs);
    } else if (const auto found = inputs.find(setting.place() + to_toml(setting)); found != inputs.end()) {
        setting.value = found->second.string();
    }
}

}  // namespace

Sweep::Sweep(Setting recipe, const std::vector<std::string>& fixed) : base_(std::move(recipe)) {
    if (const Setting* section = base_.find("first")) {
        FirstOptions options;
        const Registry unused;
        Assembly(unused).configure(options, *section, "first");
        const auto covers = [&](const std::string& key) { return (options.key + '.').starts_with(key + '.'); };
        if (std::ranges::none_of(fixed, covers)) first_ = {options.recipe, options.key};
    }
    if (const Setting* section = base_.find("sweep")) add_axes(*section, "", fixed);
    std::erase_if(std::get<Setting::Table>(base_.value),
                  [](const Entry& entry) { return entry.key == "sweep" || entry.key == "first"; });
    // Inside a sweep these are off unless the recipe asks for them.
    for (const char* key : {"report", "animation", "export_draws"}) {
        if (!axes_.empty() && std::holds_alternative<Setting::Table>(base_["output"].value) &&
            base_["output"].find(key) == nullptr) {
            base_["output"][key].value = false;
        }
    }
}

void Sweep::add_axes(const Setting& table, const std::string& prefix, const std::vector<std::string>& fixed) {
    constexpr Index most_runs = 100'000;
    const auto* entries = std::get_if<Setting::Table>(&table.value);
    if (entries == nullptr) {
        throw InputError(fmt::format("{} must be {}.", cite(prefix.empty() ? "sweep" : "sweep." + prefix, table),
                                     prefix.empty() ? "a table" : "a list of one or more values"));
    }
    for (const auto& [name, setting] : *entries) {
        const std::string key = prefix.empty() ? name : fmt::format("{}.{}", prefix, name);
        const auto* values = std::get_if<Setting::List>(&setting.value);
        if (values == nullptr || values->empty()) {
            add_axes(setting, key, fixed);
        } else if (std::ranges::count(fixed, key) == 0) {
            std::erase_if(axes_, [&](const Axis& axis) { return axis.key == key; });
            axes_.push_back({key, *values});
        }
        size_ = 1;
        for (const Axis& axis : axes_) size_ *= std::ssize(axis.values);
        if (size_ > most_runs)
            throw InputError(
                fmt::format("{}: the sweep has more than the limit of {} runs.", setting.place(), most_runs));
    }
}

std::vector<Setting> Sweep::values(Index run) const {
    std::vector<Setting> chosen(axes_.size());
    for (Index a = std::ssize(axes_) - 1; a >= 0; --a) {
        chosen[a] = axes_[a].values[run % std::ssize(axes_[a].values)];
        run /= std::ssize(axes_[a].values);
    }
    return chosen;
}

Setting Sweep::recipe(Index run) const {
    Setting result = base_;
    const std::vector<Setting> chosen = values(run);
    for (std::size_t a = 0; a < axes_.size(); ++a) replace_setting(result, axes_[a].key, chosen[a]);
    return result;
}

std::string Sweep::label(Index run) const {
    std::string text;
    const std::vector<Setting> chosen = values(run);
    for (std::size_t a = 0; a < axes_.size(); ++a) {
        text += fmt::format("{}{}={}", a == 0 ? "" : " ", axes_[a].key.substr(axes_[a].key.rfind('.') + 1),
                            label_of(chosen[a]));
    }
    return text;
}

void Sweep::finish_first(const std::filesystem::path& folder) {
    replace_setting(base_, first_->key, {absolute(folder).string(), base_.source});
    first_.reset();
}

void Sweep::pin_paths(const InputFiles& inputs) {
    pin(base_, inputs);
    for (Axis& axis : axes_) {
        for (Setting& value : axis.values) pin(value, inputs);
    }
}

Setting Sweep::whole(const std::string& title) const {
    Setting result = base_;
    result["title"].value = title;
    for (const auto& [key, values] : axes_) result["sweep"][key].value = values;
    return result;
}

std::string label_of(const Setting& value) {
    const auto* text = std::get_if<std::string>(&value.value);
    return text != nullptr ? *text : to_toml(value);
}

}  // namespace steinlab
