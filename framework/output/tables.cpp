#include "tables.hpp"

#include "host/scores.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>

#include <charconv>

namespace steinlab {
namespace {

/// A CSV file's cells, each followed by a comma until the row ends.
struct Rows {
    std::string text;

    void number(double value) {
        std::array<char, 32> digits{};
        const auto style = value == std::floor(value) && std::abs(value) < 1e15 ? std::chars_format::fixed
                                                                                : std::chars_format::general;
        text.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, style).ptr) +=
            ',';
    }
    void word(std::string_view cell) { text.append(csv_cell(cell)) += ','; }
    void end() { text.back() = '\n'; }
};

/// `write(i, rows)` adds the cells of row i.
template <class Write>
std::string csv(const std::vector<std::string>& header, Index count, const Write& write) {
    const Index blocks = block_count(count, 50.0 * static_cast<double>(header.size()));
    std::vector<Rows> parts(blocks);
    parallel_for(blocks, [&](Index b) {
        Rows rows;
        for (Index i = count * b / blocks; i < count * (b + 1) / blocks; ++i) {
            write(i, rows);
            rows.end();
        }
        parts[b] = std::move(rows);
    });
    Rows all;
    for (const std::string& name : header) all.word(name);
    all.end();
    for (const Rows& part : parts) all.text += part.text;
    return std::move(all.text);
}

}  // namespace

std::string csv_cell(std::string_view text) {
    const bool is_signed_number = text.size() > 1 &&
                                  text.find_first_not_of("0123456789.", 1) == std::string_view::npos &&
                                  (text[0] == '-' || text[0] == '+');
    std::string cell = text.find_first_of("=+-@\t\r") == 0 && !is_signed_number ? "'" : "";
    if (text.find_first_of(",;\t\"\n\r") == std::string_view::npos) return cell.append(text);
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return '"' + cell + '"';
}

std::string particles_csv(const Results& results) {
    return csv(results.names, results.particles.rows, [&](Index i, Rows& rows) {
        for (const double value : results.particles.row(i)) rows.number(value);
    });
}

std::vector<std::string> trace_columns(const Results& results) {
    std::vector<std::string> names;
    for (const TraceRow& row : results.trace) {
        for (const auto& [name, value] : row.figures) {
            if (std::ranges::count(names, name) == 0) names.push_back(name);
        }
    }
    return names;
}

std::string trace_csv(const Results& results) {
    std::vector<std::string> header = trace_columns(results);
    header.insert(header.begin(), "step");
    return csv(header, std::ssize(results.trace), [&](Index i, Rows& rows) {
        rows.number(static_cast<double>(results.trace[i].step));
        for (const std::string& name : std::span(header).subspan(1)) {
            if (const auto value = find_figure(results.trace[i].figures, name)) {
                rows.number(*value);
            } else {
                rows.word("");
            }
        }
    });
}

std::string predictions_csv(const Predictions& predictions, const Data& data) {
    const std::vector<std::string>& classes = data.layout.classes;
    std::vector<std::string> header{"row", "observed", "mean", "lower", "upper", "log_likelihood"};
    if (!classes.empty()) header.insert(header.end(), {"observed_class", "predicted_class"});
    if (classes.size() > 2) {
        for (const std::string& name : classes) header.push_back(fmt::format("p[{}]", name));
    }
    return csv(header, std::ssize(predictions.rows), [&](Index i, Rows& rows) {
        const double observed = data.responses[predictions.rows[i]];
        for (const double value : {static_cast<double>(predictions.rows[i]), observed, predictions.mean[i],
                                   predictions.lower[i], predictions.upper[i], predictions.log_likelihood[i]}) {
            rows.number(value);
        }
        if (classes.empty()) return;
        rows.word(classes[static_cast<std::size_t>(observed)]);
        rows.word(classes[likeliest_class(predictions, i)]);
        if (classes.size() <= 2) return;
        for (const double chance : predictions.probabilities.row(i)) rows.number(chance);
    });
}

}  // namespace steinlab
