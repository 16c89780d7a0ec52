#include "columns.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace steinlab {
namespace {

/// 1,234.50, 12%, $3 or 2024-01-31: digits and punctuation, with no letters.
bool looks_numeric(const std::string& word) {
    const auto any = [&](int (*is)(int)) {
        return std::ranges::any_of(word, [&](unsigned char c) { return is(c) != 0; });
    };
    return any(std::isdigit) && !any(std::isalpha);
}

}  // namespace

Categories find_categories(const Table& table, Index column, std::span<const Index> rows, bool trusted) {
    // One pass over the table numbers the cells as they first appear.
    Categories result{{}, std::vector<int>(table.cells.rows, -1)};
    std::unordered_map<std::uint64_t, int> seen;
    std::vector<Index> firsts;
    for (const Index row : rows) {
        const auto [entry, is_new] =
            seen.try_emplace(std::bit_cast<std::uint64_t>(table.cells(row, column)), firsts.size());
        if (is_new) firsts.push_back(row);
        result.codes[row] = entry->second;
    }
    const auto rank = [&](Index row) {
        const double cell = table.cells(row, column);
        return std::isnan(cell) ? std::pair(HUGE_VAL, table.text(row, column)) : std::pair(cell, std::string());
    };
    std::ranges::sort(firsts, {}, rank);

    std::vector<int> codes(firsts.size());
    std::map<std::string, std::string> spellings;
    for (const Index row : firsts) {
        const std::string label = table.text(row, column);
        const std::string& earlier =
            spellings.try_emplace(folded(label.substr(0, label.find_last_not_of('.') + 1)), label).first->second;
        if (earlier != label && !trusted) {
            throw InputError(fmt::format(R"({} holds "{}", and elsewhere "{}". Spell them alike, or list the column )"
                                         "in data.categorical if they do differ.",
                                         table.locate(row, column), label, earlier));
        }
        if (result.labels.empty() || result.labels.back() != label) result.labels.push_back(label);
        codes[result.codes[row]] = static_cast<int>(result.labels.size()) - 1;
    }
    for (const Index row : rows) result.codes[row] = codes[result.codes[row]];
    return result;
}

bool holds_words(const Table& table, Index column, std::span<const Index> rows) {
    if (table.non_numbers[column] == 0) return false;
    const auto is_word = [&](Index row) { return std::isnan(table.cells(row, column)); };
    const Index words = std::ranges::count_if(rows, is_word);
    if (words == 0) return false;
    std::unordered_set<std::uint64_t> seen;
    const auto is_doubtful = [&](Index row) {
        const auto is_new = [&] { return seen.insert(std::bit_cast<std::uint64_t>(table.cells(row, column))).second; };
        return is_word(row) && (words < std::ssize(rows) || (is_new() && looks_numeric(table.text(row, column))));
    };
    const auto doubtful = std::ranges::find_if(rows, is_doubtful);
    if (doubtful == rows.end()) return true;
    throw InputError(
        fmt::format(R"({} holds "{}", which is not a number. Mend the cell (or data.decimal), or list the )"
                    "column in data.categorical or data.ignore.",
                    table.locate(*doubtful, column), table.text(*doubtful, column)));
}

}  // namespace steinlab
