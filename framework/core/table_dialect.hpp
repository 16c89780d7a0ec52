#pragma once

#include <steinlab/table.hpp>

namespace steinlab {

/// How one file is written, as worked out from its first lines.
struct Dialect {
    char separator = ',';
    char decimal = '.';
    /// One for each cell of a row; empty where the header gives none.
    std::vector<std::string> names;
    /// The line (from 1) at which the data begin.
    Index first_line = 1;
};

/// Fills in what `format` leaves open. `path` is for messages.
Dialect find_dialect(std::string_view text, const TableFormat& format, const std::string& path);

/// Where `line` (from 1) begins in `text`, or its end.
std::size_t line_offset(std::string_view text, Index line);

}  // namespace steinlab
