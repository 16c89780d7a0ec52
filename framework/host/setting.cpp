#include "setting.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace steinlab {
namespace {

std::string quoted(std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') {
            result += {'\\', letter};
        } else if (letter == '\t' || letter == '\n') {
            result += letter == '\t' ? "\\t" : "\\n";
        } else if (static_cast<unsigned char>(letter) < ' ' || letter == '\x7f') {
            result += fmt::format("\\u{:04x}", static_cast<int>(letter));
        } else {
            result += letter;
        }
    }
    return result + '"';
}

std::string key_text(const std::string& key) {
    const bool is_bare =
        std::ranges::all_of(key, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; });
    return is_bare && !key.empty() ? key : quoted(std::string_view(key));
}

std::string joined(const Setting::List& items, std::string_view between) {
    std::string text;
    for (const Setting& item : items) text.append(text.empty() ? "" : between).append(to_toml(item));
    return text;
}

std::string assignment(const Entry& entry) {
    constexpr std::size_t longest_line = 100;
    const std::string value = to_toml(entry.setting);
    const auto* text = std::get_if<std::string>(&entry.setting.value);
    const auto is_control = [](unsigned char letter) {
        return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7f;
    };
    if (text != nullptr && text->ends_with('\n') && text->find("'''") == std::string::npos &&
        std::ranges::none_of(*text, is_control))
        return fmt::format("{} = '''\n{}'''\n", key_text(entry.key), *text);
    const auto* items = std::get_if<Setting::List>(&entry.setting.value);
    if (items != nullptr && value.size() > longest_line && (value[1] == '[' || value[1] == '{')) {
        return fmt::format("{} = [\n    {},\n]\n", key_text(entry.key), joined(*items, ",\n    "));
    }
    return fmt::format("{} = {}\n", key_text(entry.key), value);
}

}  // namespace

std::string Setting::place() const {
    return source->has_lines && line > 0 ? fmt::format("{}:{}", source->name, line) : source->name;
}

/// Escapes and the opening quotes shift a text against its file, so its lines are looked for there, one after another.
std::string Setting::place_in(std::size_t offset) const {
    const auto& text = std::get<std::string>(value);
    const std::string& file = source->text;
    const auto column = [](std::string_view before) {
        before.remove_prefix(before.rfind('\n') + 1);
        return 1 + std::ranges::count_if(before, [](char byte) { return (byte & 0xC0) != 0x80; });
    };
    const auto lines = [](std::string_view before) { return 1 + std::ranges::count(before, '\n'); };
    std::size_t at = 0;
    for (int passed = 1; passed < line; ++passed) at = file.find('\n', at) + 1;
    at = file.find_first_of("\"'", at);
    for (std::size_t begin = 0, end = 0; source->has_lines && at != std::string::npos; begin = end + 1) {
        end = std::min(text.find('\n', begin), text.size());
        at = file.find(text.substr(begin, end - begin), at);
        if (at == std::string::npos) break;
        if (offset <= end) {
            const std::string_view before = std::string_view(file).substr(0, at + offset - begin);
            return fmt::format("{}:{}:{}", source->name, lines(before), column(before));
        }
        at += end - begin;
    }
    const std::string_view before = std::string_view(text).substr(0, offset);
    return fmt::format("{}: line {}, column {} of the text", place(), lines(before), column(before));
}

const Setting* Setting::find(std::string_view key) const {
    const auto* table = std::get_if<Table>(&value);
    if (table == nullptr) return nullptr;
    const auto found = std::ranges::find(*table, key, &Entry::key);
    return found == table->end() ? nullptr : &found->setting;
}

Setting& Setting::operator[](std::string_view key) {
    auto& table = std::get<Table>(value);
    const auto found = std::ranges::find(table, key, &Entry::key);
    if (found != table.end()) return found->setting;
    return table.emplace_back(Entry{std::string(key), {Table(), source, line}}).setting;
}

std::string to_toml(const Setting& setting) {
    if (const auto* text = std::get_if<std::string>(&setting.value)) return quoted(std::string_view(*text));
    if (const auto* flag = std::get_if<bool>(&setting.value)) return *flag ? "true" : "false";
    if (const auto* whole = std::get_if<std::int64_t>(&setting.value)) return std::to_string(*whole);
    if (const auto* number = std::get_if<double>(&setting.value)) return fmt::format("{}", *number);
    if (const auto* items = std::get_if<Setting::List>(&setting.value))
        return fmt::format("[{}]", joined(*items, ", "));
    std::vector<std::string> parts;
    for (const auto& [key, value] : std::get<Setting::Table>(setting.value))
        parts.push_back(key_text(key) + " = " + to_toml(value));
    return fmt::format("{{ {} }}", fmt::join(parts, ", "));
}

std::string to_toml_document(const Setting& table) {
    std::string values;
    std::string sections;
    for (const Entry& entry : std::get<Setting::Table>(table.value)) {
        if (const auto* section = std::get_if<Setting::Table>(&entry.setting.value)) {
            sections += fmt::format("\n[{}]\n", entry.key);
            for (const Entry& inner : *section) sections += assignment(inner);
        } else {
            values += assignment(entry);
        }
    }
    return values + sections;
}

}  // namespace steinlab
