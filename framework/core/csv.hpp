// Cells and numbers in delimited text.
#pragma once

#include <steinlab/view.hpp>

#include <csv.h>

#include <charconv>
#include <cmath>
#include <exception>
#include <optional>
#include <string>

namespace steinlab {

/// Runs libcsv over `text`, calling `sink.cell(text)` and, after a line that has cells, `sink.row(line)` with the
/// line on which the row began. If the separator is a space, runs of spaces count as one. With `strict`, it stops at
/// a misplaced or unclosed quote and returns that row's line.
template <class Sink>
std::optional<Index> scan_csv(std::string_view text, char separator, Index first_line, bool strict, Sink& sink) {
    struct Scan {
        Sink& sink;
        bool skips_gaps;
        bool has_quotes;
        Index line;
        Index inner_lines = 0;
        bool has_cells = false;
    } scan{sink, separator == ' ', text.find('"') != std::string_view::npos, first_line};
    const auto on_cell = [](void* letters, std::size_t size, void* state) {
        auto& self = *static_cast<Scan*>(state);
        if (letters == nullptr && self.skips_gaps) return;
        const std::string_view cell(static_cast<const char*>(letters), size);
        if (self.has_quotes) self.inner_lines += std::ranges::count(cell, '\n');
        self.has_cells = true;
        self.sink.cell(cell);
    };
    const auto on_row = [](int end, void* state) {
        auto& self = *static_cast<Scan*>(state);
        if (self.has_cells) self.sink.row(self.line);
        self.line += self.inner_lines + (end == '\n' ? 1 : 0);
        self.inner_lines = 0;
        self.has_cells = false;
    };
    csv_parser parser{};
    csv_init(&parser, CSV_REPALL_NL | CSV_EMPTY_IS_NULL | (strict ? CSV_STRICT | CSV_STRICT_FINI : 0));
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, 1 << 16);
    const bool whole = csv_parse(&parser, text.data(), text.size(), on_cell, on_row, &scan) == text.size() &&
                       csv_fini(&parser, on_cell, on_row, &scan) == 0;
    csv_free(&parser);
    return whole ? std::nullopt : std::optional(scan.line);
}

inline std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// The finite number that the whole cell spells with a decimal point, if any.
[[gnu::always_inline]] inline std::optional<double> parse_number(std::string_view cell) {
    if (cell.size() == 1 && cell[0] >= '0' && cell[0] <= '9') return cell[0] - '0';
    if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
    if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(value)) return std::nullopt;
    return value;
}

inline std::optional<double> parse_number(std::string_view cell, char decimal) {
    if (decimal != ',') return parse_number(cell);
    if (cell.find('.') != std::string_view::npos) return std::nullopt;
    std::string pointed(cell);
    std::ranges::replace(pointed, ',', '.');
    return parse_number(pointed);
}

/// Whether a cell is one of the usual ways to say "no value".
bool spells_missing(std::string_view cell);

}  // namespace steinlab
