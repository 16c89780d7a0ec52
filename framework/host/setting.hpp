// A recipe's values, each with the place where it was written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace steinlab {

struct Source {
    /// A file's name, or `--set`.
    std::string name;
    /// What relative paths start from.
    std::filesystem::path folder;
    bool has_lines = false;
    /// The file as it was written, for pointing into a text.
    std::string text{};
};

struct Entry;

struct Setting {
    using List = std::vector<Setting>;
    using Table = std::vector<Entry>;

    std::variant<Table, bool, std::int64_t, double, std::string, List> value;
    std::shared_ptr<const Source> source{};
    int line = 0;

    /// `boston.toml:14`
    std::string place() const;
    /// `schools.toml:12:9`, for a byte of a text.
    std::string place_in(std::size_t offset) const;
    /// Null if this is no table or has no such key.
    const Setting* find(std::string_view key) const;
    /// Adds the key to this table if it is new.
    Setting& operator[](std::string_view key);
};

struct Entry {
    std::string key;
    Setting setting;
};

/// A value on one line, as TOML.
std::string to_toml(const Setting& setting);
/// A table as a TOML file, with a section for each table in it.
std::string to_toml_document(const Setting& table);

}  // namespace steinlab
