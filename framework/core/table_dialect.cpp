#include "table_dialect.hpp"

#include "csv.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

#include <map>

namespace steinlab {
namespace {

struct Record {
    std::vector<std::string> cells;
    Index line = 0;

    Index filled() const {
        return std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    }
};

/// The first rows of a file under one separator, without the empty ones.
struct Sample {
    char separator;
    std::vector<Record> records{};
    Record open{};
    /// The commonest number of cells, and how many rows have it.
    Index width = 0;
    Index votes = 0;

    Sample(std::string_view text, char mark, Index first_line) : separator(mark) {
        scan_csv(text, separator, first_line, false, *this);
        std::map<Index, Index> counts;
        for (const Record& record : records) {
            const Index count = ++counts[std::ssize(record.cells)];
            if (count >= votes) {
                votes = count;
                width = std::ssize(record.cells);
            }
        }
    }

    void cell(std::string_view text) { open.cells.emplace_back(trimmed(text)); }

    void row(Index line) {
        open.line = line;
        if (open.filled() > 0) records.push_back(open);
        open.cells.clear();
    }
};

/// The separator that gives the most rows one width. Commas come late, as they may be decimal marks.
Sample best_sample(std::string_view head, const TableFormat& format, Index first_line) {
    if (!format.separator.empty()) return {head, format.separator[0], first_line};
    std::optional<Sample> best;
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        Sample sample(head, separator, first_line);
        if (sample.width < 2 || (best && (separator == ' ' || sample.votes <= best->votes))) continue;
        best = std::move(sample);
    }
    return best ? *best : Sample(head, ',', first_line);
}

/// 1,234 or 1.234: the mark may be a decimal one or stand between thousands.
bool could_be_thousands(std::string_view cell, char mark) {
    if (cell.starts_with('-')) cell.remove_prefix(1);
    const std::size_t place = cell.find(mark);
    return place >= 1 && place <= 3 && cell[0] != '0' && cell.size() == place + 4;
}

char find_decimal(const Sample& sample, const std::string& path) {
    struct Evidence {
        const Record* doubtful = nullptr;
        bool certain = false;
    };
    std::map<char, Evidence> marks{{'.', {}}, {',', {}}};
    for (const Record& record : sample.records) {
        for (const std::string& cell : record.cells) {
            for (auto& [mark, evidence] : marks) {
                if (cell.find(mark) == std::string::npos || !parse_number(cell, mark)) continue;
                if (!could_be_thousands(cell, mark)) evidence.certain = true;
                if (evidence.doubtful == nullptr) evidence.doubtful = &record;
            }
        }
    }
    if (marks['.'].certain || marks[','].doubtful == nullptr) return '.';
    if (marks[','].certain) return ',';
    throw InputError(fmt::format(R"({}:{}: a comma in a number here may be a decimal mark or stand between )"
                                 R"(thousands. Set decimal = ",", or save the numbers without thousands marks.)",
                                 path, marks[','].doubtful->line));
}

/// Tells headers and titles from data, by which columns hold numbers further down.
class Roles {
public:
    Roles(const Sample& sample, char decimal) : width_(sample.width), decimal_(decimal), numeric_(sample.width) {
        for (std::size_t i = sample.records.size() / 2; i < sample.records.size(); ++i) {
            const Record& record = sample.records[i];
            if (std::ssize(record.cells) != width_) continue;
            for (Index k = 0; k < width_; ++k) {
                if (parse_number(record.cells[k], decimal)) numeric_[k] = true;
            }
        }
        numeric_count_ = std::ranges::count(numeric_, true);
    }

    /// Whether it spans the table, unlike a title. R leaves the column of row names out of the header.
    bool spans(const Record& record) const {
        const Index size = std::ssize(record.cells);
        if (size != width_ && (size != width_ - 1 || size < 2 || words_over_numbers(record) < numeric_count_ - 1)) {
            return false;
        }
        return record.filled() >= std::min<Index>(2, width_) || record.cells[0].empty() || has_number(record);
    }

    bool could_be_header(const Record& record) const {
        return numeric_count_ == 0 || words_over_numbers(record) > 0 || has_pandas_names(record);
    }

    bool must_be_header(const Record& record) const {
        return numeric_count_ > 0 && words_over_numbers(record) == numeric_count_;
    }

private:
    bool has_number(const Record& record) const {
        return std::ranges::any_of(record.cells,
                                   [&](const std::string& cell) { return parse_number(cell, decimal_).has_value(); });
    }

    /// ",0,1,2": an unnamed index, then columns that pandas numbered itself.
    static bool has_pandas_names(const Record& record) {
        for (std::size_t k = 1; k < record.cells.size(); ++k) {
            if (record.cells[k] != std::to_string(k - 1)) return false;
        }
        return record.cells[0].empty();
    }

    Index words_over_numbers(const Record& record) const {
        const Index shift = width_ - std::ssize(record.cells);
        Index count = 0;
        for (Index k = std::max<Index>(shift, 0); k < width_; ++k) {
            const std::string& cell = record.cells[k - shift];
            if (numeric_[k] && !parse_number(cell, decimal_) && !spells_missing(cell)) ++count;
        }
        return count;
    }

    Index width_;
    char decimal_;
    std::vector<bool> numeric_;
    Index numeric_count_ = 0;
};

}  // namespace

std::size_t line_offset(std::string_view text, Index line) {
    std::size_t offset = 0;
    for (; line > 1 && offset < text.size(); --line) offset = std::min(text.find('\n', offset), text.size() - 1) + 1;
    return offset;
}

Dialect find_dialect(std::string_view text, const TableFormat& format, const std::string& path) {
    const Index first_line = format.skip.value_or(0) + 1;
    text.remove_prefix(line_offset(text, first_line));
    // 200 lines, or fewer of a very wide table.
    const std::size_t enough = std::max<std::size_t>(line_offset(text, 12), text.find('\n', 1 << 18));
    const Sample sample = best_sample(text.substr(0, std::min(line_offset(text, 200), enough)), format, first_line);
    if (sample.records.empty()) throw InputError(fmt::format("{}: there are no rows in it.", path));

    Dialect dialect;
    dialect.separator = sample.separator;
    dialect.decimal = format.decimal.empty() ? find_decimal(sample, path) : format.decimal[0];
    const Roles roles(sample, dialect.decimal);
    const auto end = sample.records.end();
    auto top = sample.records.begin();
    if (!format.skip) top = std::find_if(top, end, [&](const Record& record) { return roles.spans(record); });
    if (top == end) top = sample.records.begin();

    if (!format.header.value_or(roles.could_be_header(*top))) {
        dialect.first_line = top->line;
        for (Index k = 1; k <= sample.width; ++k) dialect.names.push_back(fmt::format("x{}", k));
        return dialect;
    }
    const auto next = top + 1;
    if (next == end) throw InputError(fmt::format("{}: there are no rows below the header.", path));
    if (!format.skip && roles.must_be_header(*next)) {
        throw InputError(
            fmt::format("{}:{}: both this line and line {} could be the header. Delete one, or set skip "
                        "to the number of lines above the header.",
                        path, top->line, next->line));
    }
    dialect.first_line = next->line;
    dialect.names = top->cells;
    if (std::ssize(dialect.names) == sample.width - 1) {
        // A name short: either every row ends with a separator, or it begins with its row name.
        const bool trails = std::all_of(next, end, [](const Record& record) { return record.cells.back().empty(); });
        dialect.names.insert(trails ? dialect.names.end() : dialect.names.begin(), "");
    }
    return dialect;
}

}  // namespace steinlab
