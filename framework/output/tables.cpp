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
    std::size_t size = all.text.size();
    for (const Rows& part : parts) size += part.text.size();
    all.text.reserve(size);
    for (Rows& part : parts) all.text += std::exchange(part.text, std::string());
    return std::move(all.text);
}

/// Unless `is_observed`, the columns about the response are left out, and the logits are put in.
std::string prediction_rows(const Predictions& predictions, std::span<const std::string> classes,
                            std::span<const std::string> row_names, bool is_observed) {
    using Column = std::function<void(Index at, Index row, Rows & rows)>;
    std::vector<std::string> header;
    std::vector<Column> columns;
    const auto add = [&](bool is_wanted, std::string name, Column column) {
        if (!is_wanted) return;
        header.push_back(std::move(name));
        columns.push_back(std::move(column));
    };
    const auto from = [](const std::vector<double>& values) {
        return [&values](Index at, Index, Rows& rows) { rows.number(values[at]); };
    };
    add(true, "row", [](Index, Index row, Rows& rows) { rows.number(static_cast<double>(row)); });
    add(!row_names.empty(), "file",
        [&](Index, Index row, Rows& rows) { rows.word(row < std::ssize(row_names) ? row_names[row] : ""); });
    add(is_observed, "observed", from(predictions.observed));
    add(true, "mean", from(predictions.mean));
    add(true, "lower", from(predictions.lower));
    add(true, "upper", from(predictions.upper));
    add(is_observed, "log_likelihood", from(predictions.log_likelihood));
    add(is_observed && !classes.empty(), "observed_class",
        [&](Index at, Index, Rows& rows) { rows.word(classes[static_cast<std::size_t>(predictions.observed[at])]); });
    add(!classes.empty(), "predicted_class",
        [&](Index at, Index, Rows& rows) { rows.word(classes[likeliest_class(predictions, at)]); });
    add(!classes.empty(), "entropy", [&](Index at, Index, Rows& rows) {
        double entropy = 0;
        for (const double chance : predictions.probabilities.row(at))
            entropy -= chance > 0 ? chance * std::log(chance) : 0;
        rows.number(entropy);
    });
    for (const auto& [prefix, matrix] :
         {std::pair("p", &predictions.probabilities), std::pair("logit", &predictions.logits)}) {
        const bool is_wanted = matrix == &predictions.logits ? !is_observed : classes.size() > 2;
        for (Index c = 0; c < matrix->cols; ++c) {
            add(is_wanted, fmt::format("{}[{}]", prefix, classes[c]),
                [c, matrix = matrix](Index at, Index, Rows& rows) { rows.number((*matrix)(at, c)); });
        }
    }
    return csv(header, std::ssize(predictions.rows), [&](Index at, Rows& rows) {
        for (const Column& column : columns) column(at, predictions.rows[at], rows);
    });
}

}  // namespace

std::string csv_cell(std::string_view text) {
    double number = 0;
    const char* end = text.data() + text.size();
    const bool is_signed_number = text.size() > 1 && (text[0] == '-' || text[0] == '+') && text[1] != '-' &&
                                  std::from_chars(text.data() + 1, end, number).ptr == end;
    std::string cell = text.find_first_of("=+-@\t\r") == 0 && !is_signed_number ? "'" : "";
    if (text.find_first_of(",;\t\"\n\r") == std::string_view::npos) return cell.append(text);
    for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
    return '"' + cell + '"';
}

std::string short_figure(double value, int digits) {
    const bool is_count = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < 1e7;
    return is_count ? fmt::format("{:.0f}", value) : fmt::format("{:.{}g}", value, digits);
}

std::string particles_csv(const Results& results) {
    return csv(results.names, results.particles.rows, [&](Index i, Rows& rows) {
        for (const double value : results.particles.row(i)) rows.number(value);
    });
}

std::string draws_csv(const Results& results, const Draws& draws) {
    std::vector<std::string> header{".chain", ".iteration", ".draw"};
    header.insert(header.end(), results.names.begin(), results.names.end());
    if (!draws.log_density.empty()) header.emplace_back("lp__");
    return csv(header, results.draws.rows, [&](Index i, Rows& rows) {
        for (const Index place : {i / draws.length, i % draws.length, i}) rows.number(static_cast<double>(place + 1));
        for (const double value : results.draws.row(i)) rows.number(value);
        if (!draws.log_density.empty()) rows.number(draws.log_density[i]);
    });
}

std::vector<std::string> trace_columns(const Results& results) {
    return figure_names(results.trace, &TraceRow::figures);
}

TextTable parameter_rows(std::span<const ParameterSummary> parameters) {
    TextTable table{{"parameter", "mean", "sd", "5%", "50%", "95%"}};
    if (!parameters.empty() && parameters[0].mixing) table[0].insert(table[0].end(), {"R-hat", "ESS"});
    for (const ParameterSummary& p : parameters) {
        // Enough digits to show the spread, however far from zero it lies.
        const double magnitude = p.sd > 0 ? std::log10(std::abs(p.mean) / p.sd) : 0;
        const auto show = [&](double value) {
            return fmt::format("{:.{}g}", value, static_cast<int>(std::clamp(magnitude + 3, 4.0, 15.0)));
        };
        table.push_back({p.label.empty() ? p.name : fmt::format("{} ({})", p.name, p.label), show(p.mean),
                         fmt::format("{:.4g}", p.sd), show(p.q05), show(p.q50), show(p.q95)});
        if (p.mixing)
            table.back().insert(table.back().end(),
                                {fmt::format("{:.3f}", p.mixing->rhat), fmt::format("{:.0f}", p.mixing->ess_bulk)});
    }
    return table;
}

std::string text_csv(const TextTable& table) {
    return csv(table[0], std::ssize(table) - 1, [&](Index i, Rows& rows) {
        for (const std::string& cell : table[i + 1]) rows.word(cell);
    });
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
    return prediction_rows(predictions, data.layout.classes, data.row_names, true);
}

std::string forecast_csv(const Forecast& forecast) {
    return prediction_rows(forecast.predictions, forecast.classes, forecast.row_names, false);
}

std::string embedding_csv(const LayerInformation& layers) {
    TextTable table{{"layer", "filter", "precision", "scale"}};
    for (const auto& [name, held] : layers) {
        for (std::size_t f = 0; f < held.precision.size(); ++f) {
            table.push_back(
                {name, std::to_string(f + 1), fmt::format("{}", held.precision[f]), fmt::format("{}", held.scale)});
        }
    }
    return text_csv(table);
}

std::string distances_csv(const Distances& distances) {
    std::vector<std::string> header{"task"};
    header.insert(header.end(), distances.labels.begin(), distances.labels.end());
    return csv(header, distances.values.rows, [&](Index i, Rows& rows) {
        rows.word(distances.labels[i]);
        for (const double value : distances.values.row(i)) rows.number(value);
    });
}

}  // namespace steinlab
