#include "libsvm.hpp"

#include "csv.hpp"

#include <steinlab/errors.hpp>
#include <steinlab/memory.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr Index most_features = 1'000'000;

/// Takes what comes before the first of `ends` off the text.
std::string_view take(std::string_view& text, std::string_view ends) {
    const std::string_view part = text.substr(0, text.find_first_of(ends));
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
    line = take(line, "#");
    for (Index last = -2; !line.empty();) {
        const std::string_view word = take(line, " \t\r");
        if (word.empty() || (last == -1 && word.starts_with("qid:"))) continue;
        std::string_view rest = word;
        const auto index = last == -2 ? std::optional<Index>(-1) : index_in(take(rest, ":"));
        const auto value = parse_number(rest, '.');
        if (!index || !value || *index <= last) return word;
        cell(last = *index, *value);
    }
    return {};
}

}  // namespace

bool is_libsvm(std::string_view text) {
    for (int line = 0; line < 100 && !text.empty(); ++line) {
        bool has_pair = false;
        const bool is_sound = scan_line(take(text, "\n"), [&](Index index, double) { has_pair |= index >= 0; }).empty();
        if (has_pair || !is_sound) return has_pair;
    }
    return false;
}

void read_libsvm(std::string_view text, std::span<const std::string> wanted, Table& table) {
    Index first = 1;
    Index last = 1;
    const auto include = [&](Index index) {
        std::tie(first, last) = std::pair(std::min(first, index), std::max(last, index));
    };
    for (const std::string& name : wanted) include(name.starts_with('x') ? index_in(name.substr(1)).value_or(1) : 1);
    Index line = 1;
    for (std::string_view rest = text; !rest.empty(); ++line) {
        const std::string_view fault = scan_line(
            take(rest, "\n"), [&](Index index, double) { index < 0 ? table.lines.push_back(line) : include(index); });
        if (!fault.empty())
            throw InputError(fmt::format(
                R"({}:{}: "{}" does not fit LIBSVM's format: a number, then index:value with rising indices.)",
                table.path.string(), line, fault.substr(0, 40)));
        if (last > most_features)
            throw InputError(fmt::format("{}:{}: the index {} is past the limit of {}.", table.path.string(), line,
                                         last, most_features));
    }
    const Index width = last - first + 2;
    require_memory(8 * static_cast<double>(width * std::ssize(table.lines)),
                   fmt::format("{}: as a dense table, this", table.path.string()));
    table.cells = Matrix<double>(std::ssize(table.lines), width);
    for (Index row = -1; !text.empty();) {
        scan_line(take(text, "\n"), [&](Index index, double value) {
            (index < 0 ? table.cells(++row, 0) : table.cells(row, index - first + 1)) = value;
        });
    }
    table.names = {"label"};
    for (Index index = first; index <= last; ++index) table.names.push_back(fmt::format("x{}", index));
    table.non_numbers.assign(width, 0);
    table.response = "label";
}

}  // namespace steinlab
