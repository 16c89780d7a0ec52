#include "libsvm.hpp"

#include "csv.hpp"

#include <steinlab/errors.hpp>
#include <steinlab/memory.hpp>
#include <steinlab/parallel.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr Index most_features = 1'000'000;

/// Takes what comes before the first of `Ends` off the text.
template <char... Ends>
std::string_view take(std::string_view& text) {
    const std::string_view part(text.begin(), std::ranges::find_if(text, [](char c) { return ((c == Ends) || ...); }));
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    return part;
}

std::optional<Index> index_in(std::string_view text) {
    Index index = -1;
    const bool is_whole =
        std::from_chars(text.data(), text.data() + text.size(), index).ptr == text.data() + text.size();
    return is_whole && index >= 0 ? std::optional(index) : std::nullopt;
}

/// Calls `cell(index, value)` for each word of a line, with index −1 for the label. Returns the first that is neither.
template <class Cell>
std::string_view scan_line(std::string_view line, Cell cell) {
    line = line.substr(0, line.find('#'));
    for (Index last = -2; !line.empty();) {
        const std::string_view word = take<' ', '\t', '\r'>(line);
        if (word.empty() || (last == -1 && word.starts_with("qid:"))) continue;
        std::string_view rest = word;
        const auto index = last == -2 ? std::optional<Index>(-1) : index_in(take<':'>(rest));
        const auto value = parse_number(rest);
        if (!index || !value || *index <= last) return word;
        cell(last = *index, *value);
    }
    return {};
}

/// Some lines of the file.
struct Part {
    std::string_view text;
    Index first_line;
    std::vector<std::pair<Index, double>> cells{};
    std::vector<Index> lines{};
    Index least = 1;
    Index greatest = 1;

    void read(const std::string& path) {
        for (Index line = first_line; !text.empty(); ++line) {
            const std::string_view fault = scan_line(take<'\n'>(text), [&](Index index, double value) {
                cells.emplace_back(index, value);
                if (index < 0) lines.push_back(line);
                if (index == 0) least = 0;
                greatest = std::max(greatest, index);
            });
            if (!fault.empty())
                throw InputError(fmt::format(
                    R"({}:{}: "{}" does not fit LIBSVM's format: a number, then index:value with rising indices.)",
                    path, line, fault.substr(0, 40)));
            if (greatest > most_features)
                throw InputError(
                    fmt::format("{}:{}: the index {} is past the limit of {}.", path, line, greatest, most_features));
        }
    }
};

}  // namespace

bool is_libsvm(std::string_view text) {
    for (int line = 0; line < 100 && !text.empty(); ++line) {
        bool has_pair = false;
        const bool is_sound = scan_line(take<'\n'>(text), [&](Index index, double) { has_pair |= index >= 0; }).empty();
        if (has_pair || !is_sound) return has_pair;
    }
    return false;
}

void read_libsvm(std::string_view text, std::span<const std::string> wanted, Table& table) {
    std::vector<Part> parts;
    for (Index line = 1; !text.empty(); line += std::ranges::count(parts.back().text, '\n')) {
        parts.push_back({text.substr(0, std::min(text.find('\n', 1 << 16), text.size()) + 1), line});
        text.remove_prefix(parts.back().text.size());
    }
    parallel_for(std::ssize(parts), [&](Index p) { parts[p].read(table.path.string()); });
    Index first = 1;
    Index last = 1;
    const auto include = [&](Index index) {
        std::tie(first, last) = std::pair(std::min(first, index), std::max(last, index));
    };
    for (const std::string& name : wanted) include(name.starts_with('x') ? index_in(name.substr(1)).value_or(1) : 1);
    std::vector<Index> first_rows;
    for (const Part& part : parts) {
        include(part.least);
        include(part.greatest);
        first_rows.push_back(std::ssize(table.lines));
        table.lines.insert(table.lines.end(), part.lines.begin(), part.lines.end());
    }
    const Index width = last - first + 2;
    require_memory(8 * static_cast<double>(width * std::ssize(table.lines)),
                   fmt::format("{}: as a dense table, this", table.path.string()));
    table.cells.resize(std::ssize(table.lines), width);
    parallel_for(std::ssize(parts), [&](Index p) {
        Index row = first_rows[p] - 1;
        for (const auto& [index, value] : parts[p].cells) {
            if (index < 0) std::ranges::fill(table.cells.row(++row), 0);
            table.cells(row, index < 0 ? 0 : index - first + 1) = value;
        }
    });
    table.names = {"label"};
    for (Index index = first; index <= last; ++index) table.names.push_back(fmt::format("x{}", index));
    table.non_numbers.assign(width, 0);
    table.response = "label";
}

}  // namespace steinlab
