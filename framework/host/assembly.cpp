#include "assembly.hpp"

#include "recipe.hpp"
#include "schema.hpp"

#include <fmt/format.h>

namespace steinlab {
namespace {

std::string dotted(const std::string& key, std::string_view part) {
    return key.empty() ? std::string(part) : fmt::format("{}.{}", key, part);
}

/// A value that a plugin wrote, blamed on the line of `owner`.
Setting value_from_plugin(std::string_view text, const Setting& owner) {
    return spelt_out(parse_value(text, {owner.place(), owner.source->folder}));
}

class RecipeOrigin final : public Origin {
public:
    RecipeOrigin(Assembly& assembly, Setting table, std::string key, std::string name)
        : assembly_(assembly), table_(std::move(table)), key_(std::move(key)) {
        type = std::move(name);
    }

    std::string locate(std::string_view option) const override {
        if (option.empty()) {
            return fmt::format("{}: {}", table_.place(),
                               type.empty() ? "the recipe" : fmt::format(R"({} "{}")", key_, label()));
        }
        const Setting* given = table_.find(option);
        if (given != nullptr && !std::holds_alternative<Setting::Table>(given->value))
            return cite(dotted(key_, option), *given);
        return fmt::format("{}: {}", (given != nullptr ? *given : table_).place(), dotted(key_, option));
    }

    std::string locate_in(std::string_view option, std::size_t offset) const override {
        const Setting* given = table_.find(option);
        return given != nullptr && std::holds_alternative<std::string>(given->value) ? given->place_in(offset)
                                                                                     : locate(option);
    }

    std::shared_ptr<const void> shared(const std::string& key, const std::function<Loaded()>& load) const override {
        return assembly_.registry().shelf().take(key, load);
    }

    std::vector<std::string> names(std::string_view kind) const override {
        return assembly_.registry().names(std::string(kind));
    }

    std::shared_ptr<Plugin> make(std::string_view kind, std::string_view setting) const override {
        return assembly_.make(std::string(kind), value_from_plugin(setting, table_), dotted(key_, kind));
    }

    std::string setting(Plugin& plugin, std::string_view changes) const override {
        Setting table = resolved(plugin);
        const Setting given = value_from_plugin(changes, table_);
        for (const auto& [name, value] : std::get<Setting::Table>(given.value)) table[name] = value;
        return to_toml(table);
    }

private:
    /// A plugin that has been given a name is better known by that.
    std::string label() const {
        const Setting* name = table_.find("name");
        return name != nullptr && std::holds_alternative<std::string>(name->value) ? std::get<std::string>(name->value)
                                                                                   : type;
    }

    Assembly& assembly_;
    Setting table_;
    std::string key_;
};

}  // namespace

std::shared_ptr<Plugin> Assembly::make(const std::string& kind, const Setting& setting, const std::string& key) {
    const std::lock_guard lock(mutex_);
    const Setting table = spelt_out(setting);
    if (!std::holds_alternative<Setting::Table>(table.value)) {
        throw InputError(
            fmt::format("{} must be the name of a {}, or a table with its type.", cite(key, setting), kind));
    }
    const Setting* type = table.find("type");
    if (type == nullptr) {
        throw InputError(fmt::format("{}: {} needs a type.{}", table.place(), key, suggest("", registry_.names(kind))));
    }
    const auto* name = std::get_if<std::string>(&type->value);
    if (name == nullptr || !registry_.has(kind, *name)) {
        const bool is_short = std::holds_alternative<std::string>(setting.value);
        throw InputError(fmt::format("{} is not a known {}.{}", cite(is_short ? key : dotted(key, "type"), *type), kind,
                                     suggest(name != nullptr ? *name : "", registry_.names(kind))));
    }
    auto plugin = registry_.create(kind, *name);
    libraries.insert(registry_.file(kind, *name));
    configure(*plugin, table, key, kind, *name);
    return plugin;
}

void Assembly::configure(Plugin& plugin, const Setting& table, const std::string& key, const std::string& kind,
                         const std::string& type) {
    const auto* entries = std::get_if<Setting::Table>(&table.value);
    if (entries == nullptr) throw InputError(fmt::format("{} must be a table.", cite(key, table)));
    plugin.origin = std::make_shared<RecipeOrigin>(*this, table, key, type);
    const std::vector<Option> options = options_of(plugin);

    std::vector<std::string> names;
    names.reserve(options.size());
    for (const Option& option : options) names.push_back(option.name);
    for (const auto& [name, setting] : *entries) {
        if (std::ranges::count(names, name) > 0 || (name == "type" && !type.empty())) continue;
        const std::string owner = !type.empty() ? fmt::format(R"({} "{}")", kind, type)
                                  : key.empty() ? "a recipe"
                                                : fmt::format("[{}]", key);
        throw InputError(fmt::format("{}: {} is not an option of {}.{}", setting.place(), dotted(key, name), owner,
                                     suggest(name, names)));
    }
    for (const Option& option : options) {
        const Setting* given = table.find(option.name);
        if (given == nullptr && option.is_required) {
            plugin.refuse(option.name, fmt::format("is missing. It must be {}.", expectation(option)));
        }
        fill(option, given, table, dotted(key, option.name));
    }
}

void Assembly::fill(const Option& option, const Setting* given, const Setting& parent, const std::string& key) {
    if (auto* const* slot = std::get_if<SlotBase*>(&option.member)) return fill_slot(**slot, given, parent, key);
    if (auto* const* group = std::get_if<Plugin*>(&option.member)) {
        return configure(**group, given != nullptr ? *given : Setting{{}, parent.source}, key);
    }
    if (given == nullptr || (is_predicting && option.is_training_only && given->source->has_lines)) return;
    const auto* items = std::get_if<Setting::List>(&given->value);
    if (items != nullptr && items->empty() && (option.is_required || current_value(option))) {
        throw InputError(fmt::format("{} must not be empty.", cite(key, *given)));
    }
    if (auto* const* slots = std::get_if<SlotsBase*>(&option.member)) {
        auto& plugins = (*slots)->plugins;
        for (const Setting& item : items != nullptr ? *items : Setting::List{*given}) {
            plugins.push_back(make((*slots)->kind, item, fmt::format("{}[{}]", key, plugins.size() + 1)));
        }
        return;
    }
    assign(option, key, *given);
    if (auto* const* path = std::get_if<std::filesystem::path*>(&option.member))
        inputs[given->place() + to_toml(*given)] = **path;
}

void Assembly::fill_slot(SlotBase& slot, const Setting* given, const Setting& parent, const std::string& key) {
    if (given == nullptr && slot.fallback.empty()) return;
    Setting setting = given != nullptr ? *given : Setting{{}, parent.source, parent.line};
    if (!slot.fallback.empty()) {
        // What the recipe leaves out comes from the default, unless it names another plugin.
        const Setting preset = value_from_plugin(slot.fallback, parent);
        Setting table = spelt_out(setting);
        const Setting* type = table.find("type");
        if (std::holds_alternative<Setting::Table>(table.value) &&
            (type == nullptr || to_toml(*type) == to_toml(*preset.find("type")))) {
            for (const auto& [name, value] : std::get<Setting::Table>(preset.value)) {
                if (table.find(name) == nullptr) table[name] = value;
            }
            setting = table;
        }
    }
    slot.make = [this, kind = slot.kind, setting, key] { return make(kind, setting, key); };
    slot.plugin = slot.make();
}

Setting resolved(Plugin& plugin) {
    Setting table;
    if (!plugin.origin->type.empty()) table["type"] = {plugin.origin->type};
    for (const Option& option : options_of(plugin)) {
        if (auto* const* slot = std::get_if<SlotBase*>(&option.member)) {
            if ((*slot)->plugin) table[option.name] = resolved(*(*slot)->plugin);
        } else if (auto* const* slots = std::get_if<SlotsBase*>(&option.member)) {
            Setting::List items;
            for (const auto& item : (*slots)->plugins) items.push_back(resolved(*item));
            if (!items.empty()) table[option.name] = {items};
        } else if (auto* const* group = std::get_if<Plugin*>(&option.member)) {
            table[option.name] = resolved(**group);
        } else if (const auto value = current_value(option)) {
            table[option.name] = *value;
        }
    }
    return table;
}

}  // namespace steinlab
