#include "recipe.hpp"

#include <steinlab/errors.hpp>
#include <steinlab/files.hpp>

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>

namespace steinlab {
namespace {

constexpr Index max_recipe_bytes = 64 << 20;
constexpr int max_depth = 32;

Setting convert(const toml::node& node, const std::shared_ptr<const Source>& source, int depth) {
    Setting setting{{}, source, static_cast<int>(node.source().begin.line)};
    if (depth > max_depth) {
        throw InputError(fmt::format("{}: values are nested more than {} deep.", setting.place(), max_depth));
    }
    if (const auto* table = node.as_table()) {
        auto& entries = setting.value.emplace<Setting::Table>();
        for (const auto& [key, value] : *table)
            entries.push_back({std::string(key.str()), convert(value, source, depth + 1)});
        std::ranges::stable_sort(entries, {},
                                 [](const Entry& entry) { return std::pair(entry.setting.line, entry.key != "type"); });
    } else if (const auto* array = node.as_array()) {
        auto& items = setting.value.emplace<Setting::List>();
        for (const toml::node& item : *array) items.push_back(convert(item, source, depth + 1));
    } else if (node.is_string()) {
        setting.value = node.as_string()->get();
    } else if (node.is_boolean()) {
        setting.value = node.as_boolean()->get();
    } else if (node.is_integer()) {
        setting.value = node.as_integer()->get();
    } else if (node.is_floating_point()) {
        setting.value = node.as_floating_point()->get();
    } else {
        throw InputError(fmt::format("{}: no option takes a date or a time. Put it in quotes.", setting.place()));
    }
    return setting;
}

/// toml++ limits the nesting of brackets, but recurses without limit on a key such as a.a.a...
void refuse_endless_keys(std::string_view text, const Source& source) {
    constexpr int most_dots = 1000;
    int dots = 0;
    int line = 1;
    for (const char letter : text) {
        line += letter == '\n' ? 1 : 0;
        dots = letter == '\n' || letter == ',' ? 0 : dots + (letter == '.' ? 1 : 0);
        if (dots > most_dots) {
            throw InputError(fmt::format("{}:{}: values are nested more than {} deep.", source.name, line, max_depth));
        }
    }
}

/// Up to the first dot, unless the table has a key with dots of its own, as a sweep does.
std::string_view first_part(const Setting& table, std::string_view key) {
    for (std::string_view part = key; part.find('.') != std::string_view::npos;
         part = part.substr(0, part.rfind('.'))) {
        if (table.find(part) != nullptr) return part;
    }
    return key.substr(0, key.find('.'));
}

Setting& descend(Setting& parent, std::string_view part, const std::string& blame) {
    const auto failure = [&](std::string_view why) { return InputError(fmt::format("{}: {}.", blame, why)); };
    const std::string_view name = part.substr(0, part.find('['));
    if (name.empty()) throw failure("a part of the key is empty");
    parent = spelt_out(parent);
    if (!std::holds_alternative<Setting::Table>(parent.value)) {
        throw failure(fmt::format(R"(what comes before "{}" is not a table)", name));
    }
    Setting* child = &parent[name];
    for (part.remove_prefix(name.size()); !part.empty();) {
        auto* items = std::get_if<Setting::List>(&child->value);
        if (items == nullptr) throw failure(fmt::format(R"("{}" is not a list in the recipe)", name));
        std::size_t place = 0;
        part.remove_prefix(std::from_chars(part.data() + 1, part.data() + part.size(), place).ptr - part.data());
        if (!part.starts_with(']') || place < 1 || place > items->size()) {
            throw failure(fmt::format(R"(the items of "{}" are [1] to [{}])", name, items->size()));
        }
        part.remove_prefix(1);
        child = &(*items)[place - 1];
    }
    return *child;
}

}  // namespace

Setting parse_recipe(std::string_view text, const Source& source) {
    refuse_endless_keys(text, source);
    try {
        Setting recipe = convert(toml::parse(text), std::make_shared<Source>(source), 0);
        recipe.line = 0;
        return recipe;
    } catch (const toml::parse_error& error) {
        const Setting at{{}, std::make_shared<Source>(source), static_cast<int>(error.source().begin.line)};
        throw InputError(fmt::format("{}: this is not valid TOML. {}.", at.place(), error.description()));
    }
}

Source read_source(const std::filesystem::path& path) {
    const Buffer<char> text = read_text(path, "utf-8", max_recipe_bytes);
    return {path.string(), absolute(path).parent_path(), true, {text.data(), text.size()}};
}

Setting read_recipe(const std::filesystem::path& path) {
    const Source source = read_source(path);
    return parse_recipe(source.text, source);
}

Setting parse_value(std::string_view text, const Source& source) {
    const Setting word{std::string(text), std::make_shared<Source>(source)};
    const bool is_marked_up = text.find_first_of("[{\"'") == 0;
    if (!is_marked_up && text.find_first_of("#\n") != std::string_view::npos) return word;
    try {
        return parse_recipe(fmt::format("value = {}", text), source)["value"];
    } catch (const InputError&) {
        if (is_marked_up) throw;
        return word;
    }
}

void replace_setting(Setting& recipe, std::string_view key, const Setting& value) {
    if (std::ranges::count(key, '.') >= max_depth) {
        throw InputError(fmt::format("{}: a key is nested more than {} deep.", value.place(), max_depth));
    }
    const std::string blame = fmt::format("{}: {}", value.place(), key);
    Setting* place = &recipe;
    for (std::size_t begin = 0; begin <= key.size();) {
        const std::size_t end = begin + first_part(*place, key.substr(begin)).size();
        place = &descend(*place, key.substr(begin, end - begin), blame);
        const auto* table = std::get_if<Setting::Table>(&place->value);
        if (table != nullptr && table->empty()) *place = {{}, value.source, value.line};
        begin = end + 1;
    }
    *place = value;
}

Entry override_setting(Setting& recipe, std::string_view assignment, const std::filesystem::path& folder) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) throw InputError(fmt::format("--set {}: expected KEY=VALUE.", assignment));
    std::string_view key = assignment.substr(0, equals);
    std::string_view text = assignment.substr(equals + 1);
    while (key.ends_with(' ')) key.remove_suffix(1);
    while (text.starts_with(' ')) text.remove_prefix(1);
    Entry entry{std::string(key), parse_value(text, {"--set", folder})};
    replace_setting(recipe, key, entry.setting);
    return entry;
}

Setting spelt_out(const Setting& setting) {
    if (!std::holds_alternative<std::string>(setting.value)) return setting;
    return {Setting::Table{{"type", setting}}, setting.source, setting.line};
}

}  // namespace steinlab
