#include <steinlab/errors.hpp>
#include <steinlab/files.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/simd.hpp>
#include <steinlab/table.hpp>

#include "csv.hpp"
#include "libsvm.hpp"
#include "table_dialect.hpp"

#include <fmt/format.h>
#include <unicode/normalizer2.h>
#include <boost/algorithm/string/predicate.hpp>

#include <bit>
#include <mutex>
#include <set>
#include <unordered_map>

namespace steinlab {
namespace {

// A cell that is not a number is a quiet NaN whose low bits index `Table::words`.
constexpr std::uint64_t quiet_nan = 0x7ff8'0000'0000'0000;

std::size_t word_of(double cell) {
    return std::bit_cast<std::uint64_t>(cell) - quiet_nan;
}

std::string normalised(std::string_view text, const icu::Normalizer2* (*form)(UErrorCode&)) {
    UErrorCode status = U_ZERO_ERROR;
    std::string result;
    icu::StringByteSink sink(&result);
    form(status)->normalizeUTF8(0, text, sink, nullptr, status);
    return result;
}

class Words {
public:
    /// The empty word comes first.
    Words() { cell_for(""); }

    double cell_for(std::string_view word) {
        const std::lock_guard lock(mutex_);
        auto entry = indices_.find(std::string(word));
        if (entry == indices_.end()) {  // an accent may be part of its letter or follow it
            const auto [known, is_new] =
                indices_.try_emplace(normalised(word, icu::Normalizer2::getNFCInstance), list.size());
            if (is_new) list.push_back(known->first);
            entry = indices_.try_emplace(std::string(word), std::size_t{known->second}).first;
        }
        return std::bit_cast<double>(quiet_nan + entry->second);
    }

    std::vector<std::string> list;

private:
    std::mutex mutex_;
    std::unordered_map<std::string, std::size_t> indices_;
};

/// Whole rows of the file, read by one thread into its own rows of the table.
struct Chunk {
    std::string_view text;
    Index first_line;
    Index first_row;
    Index rows = 0;
};

struct ChunkReader {
    Table& table;
    Words& words;
    char decimal;
    Index at;
    std::vector<Index> non_numbers = std::vector<Index>(table.cells.cols);
    Index column = 0;
    Index filled = 0;  // one past the last cell that is not empty
    bool is_comment = false;
    bool has_words = false;
    std::string error{};
    /// Spares most words the lock.
    std::unordered_map<std::string, double> known{};
    std::string word{};

    double cell_for(std::string_view text) {
        const auto [entry, is_new] = known.try_emplace(word.assign(text));
        return is_new ? entry->second = words.cell_for(text) : entry->second;
    }

    [[gnu::noinline]] void other_cell(std::string_view text) {
        text = trimmed(text);
        const std::optional<double> number = parse_number(text, decimal);
        if (column == 0) is_comment = text.starts_with('#');
        if (column < table.cells.cols) table.cells(at, column) = number ? *number : cell_for(text);
        has_words = true;
        ++column;
        if (!text.empty()) filled = column;
    }

    void cell(std::string_view text) {
        const std::optional<double> number = decimal != ',' ? parse_number(text) : std::nullopt;
        if (!number || column >= table.cells.cols) return other_cell(text);
        table.cells(at, column) = *number;
        filled = ++column;
    }

    void row(Index line) {
        const Index width = table.cells.cols;
        if (column >= width && filled <= width && filled > 0) {
            for (Index k = 0; has_words && k < width; ++k) non_numbers[k] += std::isnan(table.cells(at, k)) ? 1 : 0;
            table.lines[at++] = line;
        } else if (filled > 0 && !is_comment && error.empty()) {
            error = fmt::format("{}:{}: this row has {} cell{}, and the table has {} columns.", table.path.string(),
                                line, column, column == 1 ? "" : "s", width);
        }
        column = filled = 0;
        is_comment = has_words = false;
    }
};

/// Cuts the text at line ends outside quotes. Each chunk gets room for as many rows as it can hold.
std::vector<Chunk> cut(std::string_view text, Index line, Index width, Index& room) {
    const std::size_t chunk_bytes = std::clamp<std::size_t>(text.size() / 8, 1 << 15, 1 << 20);
    std::vector<Chunk> chunks;
    room = 0;
    while (!text.empty()) {
        std::size_t end = 0;
        Index quotes = 0;
        Index lines = 0;
        do {
            const std::size_t next = std::min(text.find('\n', std::max(end, chunk_bytes)), text.size() - 1) + 1;
            const char* letters = text.data() + end;
            const auto count = [&](char wanted) {
                return vector_sum(static_cast<Index>(next - end),
                                  [=](Index i) { return letters[i] == wanted ? 1U : 0U; });
            };
            quotes += count('"');
            lines += count('\n');
            end = next;
        } while (quotes % 2 != 0 && end < text.size());
        chunks.push_back({text.substr(0, end), line, room});
        room += std::min(lines + (text[end - 1] == '\n' ? 0 : 1), static_cast<Index>(end) / width + 2);
        line += lines;
        text.remove_prefix(end);
    }
    return chunks;
}

void read_rows(std::string_view text, const Dialect& dialect, Table& table) {
    const Index width = std::ssize(dialect.names);
    Index room = 0;
    std::vector<Chunk> chunks = cut(text, dialect.first_line, width, room);
    table.cells.resize(room, width);
    table.lines.resize(room);
    table.non_numbers.assign(width, 0);
    Words words;
    std::mutex totals;
    parallel_for(std::ssize(chunks), [&](Index c) {
        Chunk& chunk = chunks[c];
        ChunkReader reader{table, words, dialect.decimal, chunk.first_row};
        const auto bad_quote = scan_csv(chunk.text, dialect.separator, chunk.first_line, true, reader);
        if (!reader.error.empty()) throw InputError(reader.error);
        if (bad_quote) {
            throw InputError(
                fmt::format("{}:{}: a quote is misplaced or never closed.", table.path.string(), *bad_quote));
        }
        chunk.rows = reader.at - chunk.first_row;
        const std::lock_guard lock(totals);
        for (Index k = 0; k < width; ++k) table.non_numbers[k] += reader.non_numbers[k];
    });

    Index rows = 0;
    for (const Chunk& chunk : chunks) {
        if (chunk.first_row != rows) {
            std::ranges::copy(table.cells.slice(chunk.first_row, chunk.first_row + chunk.rows).flat(),
                              &table.cells(rows, 0));
            std::copy_n(&table.lines[chunk.first_row], chunk.rows, &table.lines[rows]);
        }
        rows += chunk.rows;
    }
    table.cells.rows = rows;
    table.lines.resize(rows);
    table.words = std::move(words.list);
    std::ranges::transform(table.words, std::back_inserter(table.missing_words), spells_missing);
}

/// Drops a first column of row names and any empty columns, and names the other unnamed ones by their place.
void tidy_columns(Table& table) {
    std::vector<Index> kept;
    for (Index k = 0; k < table.cells.cols; ++k) {
        std::string& name = table.names[k];
        if (k == 0 && (name.empty() || name == "Unnamed: 0")) continue;
        if (name.empty()) {
            bool is_empty = table.non_numbers[k] == table.cells.rows;
            for (Index i = 0; is_empty && i < table.cells.rows; ++i) is_empty = table.is_missing(i, k);
            if (is_empty) continue;
            name = fmt::format("x{}", k + 1);
        }
        kept.push_back(k);
    }
    const Index width = std::ssize(kept);
    if (width == table.cells.cols) return;
    for (Index i = 0; i < table.cells.rows; ++i) {
        for (Index k = 0; k < width; ++k) table.cells.data[i * width + k] = table.cells(i, kept[k]);
    }
    for (Index k = 0; k < width; ++k) {
        table.names[k] = std::string(table.names[kept[k]]);
        table.non_numbers[k] = table.non_numbers[kept[k]];
    }
    table.cells.cols = table.cells.stride = width;
    table.names.resize(width);
    table.non_numbers.resize(width);
}

/// A spreadsheet's last row, which says "total" and holds the sum of a column.
void drop_totals(Table& table) {
    const Index last = table.cells.rows - 1;
    bool is_labelled = false;
    for (Index k = 0; k < table.cells.cols && last > 1; ++k) {
        const std::string label = folded(table.text(last, k));
        is_labelled |=
            label.find("total") != std::string::npos || label.starts_with("sum") || label.starts_with("gesamt");
    }
    for (Index k = 0; k < table.cells.cols && is_labelled; ++k) {
        double sum = 0;
        for (Index i = 0; i < last; ++i) sum += table.cells(i, k);
        if (sum == 0 || !(std::abs(table.cells(last, k) / sum - 1) < 1e-4)) continue;
        for (Index j = 0; j < table.cells.cols; ++j) table.non_numbers[j] -= std::isnan(table.cells(last, j)) ? 1 : 0;
        table.lines.resize(--table.cells.rows);
        return;
    }
}

}  // namespace

std::string folded(std::string_view text) {
    return normalised(text, icu::Normalizer2::getNFKCCasefoldInstance);
}

bool spells_missing(std::string_view cell) {
    return std::ranges::any_of(
        std::initializer_list<std::string_view>{"", "?", ".", "na", "nan", "n/a", "#n/a", "null"},
        [&](std::string_view word) { return boost::iequals(cell, word); });
}

void TableFormat::declare(Options& options) {
    options.add("separator", separator, "Between cells; by default found from the file")
        .one_of({",", ";", "\t", "|", " "})
        .training_only();
    options.add("decimal", decimal, "The decimal mark; by default found from the file")
        .one_of({".", ","})
        .training_only();
    options
        .add("header", header,
             "Whether a row names the columns (else they are x1, x2, ...); by default found from the file")
        .training_only();
    options.add("skip", skip, "Lines above the table; by default found from the file").at_least(0).training_only();
    options.add("encoding", encoding, "Of a file without a byte-order mark");
}

std::optional<Index> Table::find(std::string_view name) const {
    auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        const std::string wanted = folded(name);
        const auto alike = [&](const std::string& candidate) { return folded(candidate) == wanted; };
        if (std::ranges::count_if(names, alike) != 1) return std::nullopt;
        found = std::ranges::find_if(names, alike);
    }
    return found - names.begin();
}

std::string Table::text(Index row, Index column) const {
    const double cell = cells(row, column);
    return std::isnan(cell) ? words[word_of(cell)] : fmt::format("{}", cell + 0.0);  // + 0.0 turns −0 into 0
}

bool Table::is_missing(Index row, Index column) const {
    const double cell = cells(row, column);
    return std::isnan(cell) && missing_words[word_of(cell)];
}

std::string Table::locate(Index row, Index column) const {
    return fmt::format(R"({}:{}: column "{}")", path.string(), lines[row], names[column]);
}

Table read_table(const std::filesystem::path& path, const TableFormat& format) {
    Buffer<char> buffer = read_text(path, format.encoding);
    const std::string_view text(buffer.data(), buffer.size());
    for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
        if (at + 1 == text.size() || text[at + 1] != '\n') buffer[at] = '\n';  // so that only \n ends lines
    }
    Table table;
    table.path = path;
    if (format.separator.empty() && is_libsvm(text)) {
        read_libsvm(text, format.wanted, table);
        return table;
    }
    const Dialect dialect = find_dialect(text, format, path.string());
    table.names = dialect.names;
    read_rows(text.substr(line_offset(text, dialect.first_line)), dialect, table);
    drop_totals(table);
    tidy_columns(table);
    std::set<std::string_view> seen;
    for (const std::string& name : table.names) {
        if (!seen.insert(name).second) {
            throw InputError(fmt::format(R"({}: two columns are called "{}".)", path.string(), name));
        }
    }
    return table;
}

}  // namespace steinlab
