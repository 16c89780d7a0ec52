// What the cells of a table's column mean: numbers or categories.
#pragma once

#include <steinlab/table.hpp>

namespace steinlab {

/// A column's distinct labels, in order (numbers by value, then words), and each row's place among them.
struct Categories {
    std::vector<std::string> labels;
    /// By row of the table; −1 for rows that were not asked for.
    std::vector<int> codes;
};

/// With `trusted` false, labels that differ only in letter case or a full stop are an InputError, as they may be one
/// label.
Categories find_categories(const Table& table, Index column, std::span<const Index> rows, bool trusted);

/// Whether the column holds words in these rows, rather than numbers. It is an InputError if it has both, or words
/// that look like numbers in a notation that we did not read.
bool holds_words(const Table& table, Index column, std::span<const Index> rows);

}  // namespace steinlab
