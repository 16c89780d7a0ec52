// Delimited text files, read as people save them: see docs/data.md.
#pragma once

#include <steinlab/options.hpp>
#include <steinlab/view.hpp>

namespace steinlab {

/// How a file is written. What is left empty is found from the file.
struct STEINLAB_API TableFormat {
    std::string separator;
    std::string decimal;
    std::optional<bool> header;
    std::optional<int> skip;
    std::string encoding = "utf-8";
    /// Columns that a sparse file has even if no row mentions them.
    std::vector<std::string> wanted{};

    /// Offers these as options of a plugin.
    void declare(Options& options);
};

struct STEINLAB_API Table {
    std::filesystem::path path;
    /// Without a header: x1, x2, ...
    std::vector<std::string> names;
    /// A cell that is not a finite number holds a NaN, which `text` and `is_missing` can read.
    Matrix<double> cells;
    /// By column: how many cells are not numbers.
    std::vector<Index> non_numbers;
    /// By row: the line of the file on which it starts.
    std::vector<Index> lines;
    /// The distinct texts of the cells that are not numbers.
    std::vector<std::string> words;
    std::vector<bool> missing_words;

    /// The column that the file's format marks as the response, if any.
    std::string response;

    /// The column of that name; failing that, the only one that differs from it just in letter case.
    std::optional<Index> find(std::string_view name) const;

    /// The cell as a label. A number is spelt in its shortest form.
    std::string text(Index row, Index column) const;
    /// Whether the cell is empty, NA, NaN, ? or the like.
    bool is_missing(Index row, Index column) const;
    /// The start of a message about a cell: `iris.csv:12: column "species"`.
    std::string locate(Index row, Index column) const;
};

/// Without letter case, or the differences between forms of one letter.
STEINLAB_API std::string folded(std::string_view text);

/// Anything that is malformed or ambiguous is an InputError.
STEINLAB_API Table read_table(const std::filesystem::path& path, const TableFormat& format = {});

}  // namespace steinlab
