#include "study_tables.hpp"

#include <fmt/ranges.h>
#include <boost/algorithm/string/replace.hpp>

namespace steinlab {
namespace {

/// To the second digit of the error.
std::string shown(const Average& average) {
    if (std::isnan(average.mean)) return "";
    if (!(average.error > 0)) return short_figure(average.mean, 4);
    const auto decimals = static_cast<int>(1 - std::floor(std::log10(average.error)));
    if (decimals > 8 || std::abs(average.mean) > 1e7)
        return fmt::format("{:.4g} ± {:.2g}", average.mean, average.error);
    return fmt::format("{0:.{2}f} ± {1:.{2}f}", average.mean, average.error, std::max(decimals, 0));
}

std::vector<std::string> picked(std::span<const std::string> cells, std::span<const std::size_t> places) {
    std::vector<std::string> result;
    for (const std::size_t k : places) result.push_back(cells[k]);
    return result;
}

template <class Escape>
std::string joined(std::span<const std::string> cells, std::string_view between, Escape escape) {
    std::string text;
    for (const std::string& cell : cells) {
        if (&cell != cells.data()) text += between;
        for (const char letter : cell) text += static_cast<unsigned char>(letter) < ' ' ? " " : escape(letter);
    }
    return text;
}

}  // namespace

TextTable runs_table(const Study& study, int digits) {
    const std::vector<std::string> metrics = study.metrics();
    TextTable table{{"run"}};
    table[0].insert(table[0].end(), study.keys.begin(), study.keys.end());
    table[0].insert(table[0].end(), metrics.begin(), metrics.end());
    table[0].emplace_back("status");
    if (study.selection) table[0].emplace_back("selected");
    for (const Trial& trial : study.trials) {
        std::vector<std::string>& cells = table.emplace_back(1, trial.name);
        cells.insert(cells.end(), trial.settings.begin(), trial.settings.end());
        for (const std::string& name : metrics) {
            const auto value = find_figure(trial.metrics, name);
            cells.push_back(!value ? "" : digits > 0 ? short_figure(*value, digits) : fmt::format("{}", *value));
        }
        cells.emplace_back(!trial.failure.empty() ? "failed" : trial.converged ? "converged" : "not converged");
        if (study.selection) cells.emplace_back(trial.is_selected ? "1" : "0");
    }
    return table;
}

TextTable means_table(const Study& study) {
    const std::vector<std::size_t> places = study.grouping_keys();
    const std::vector<std::string> metrics = study.main_metrics();
    TextTable table{picked(study.keys, places)};
    table[0].emplace_back("runs");
    table[0].insert(table[0].end(), metrics.begin(), metrics.end());
    for (const Group& group : study.groups()) {
        std::vector<std::string>& cells = table.emplace_back(picked(group.settings, places));
        cells.push_back(std::to_string(group.trials.size()));
        for (const std::string& metric : metrics) cells.push_back(shown(group.average(metric)));
    }
    return table;
}

TextTable differences_table(const Study& study) {
    const std::vector<std::size_t> places = study.grouping_keys();
    const std::vector<std::string> metrics = study.main_metrics();
    TextTable table{picked(study.keys, places)};
    table[0].insert(table[0].end(), {"minus", "pairs"});
    table[0].insert(table[0].end(), metrics.begin(), metrics.end());
    const auto method = study.method_key();
    for (const Study::Pairing& pairing : study.pairings()) {
        std::vector<std::string>& cells = table.emplace_back(picked(pairing.method.settings, places));
        cells.insert(cells.end(), {pairing.baseline.settings[*method], std::to_string(pairing.method.trials.size())});
        for (const std::string& metric : metrics) cells.push_back(shown(Average(pairing.differences(metric))));
    }
    return table;
}

std::string markdown(const TextTable& table) {
    const auto escape = [](char letter) {
        return std::string_view("\\`*_[]<>|&~$!").find(letter) != std::string_view::npos ? std::string{'\\', letter}
                                                                                         : std::string{letter};
    };
    std::string text;
    for (const auto& row : table) {
        text += fmt::format("| {} |\n", joined(row, " | ", escape));
        if (&row == table.data())
            text += fmt::format("|{}|\n", fmt::join(std::vector<std::string>(row.size(), "---"), "|"));
    }
    return text;
}

std::string latex(const TextTable& table) {
    const auto escape = [](char letter) {
        if (std::string_view("#$%&_{}").find(letter) != std::string_view::npos) return std::string{'\\', letter};
        if (std::string_view("\\^~<>|[*\"").find(letter) != std::string_view::npos)
            return fmt::format("\\texttt{{\\char{}}}", int{letter});
        return std::string{letter};
    };
    std::string text = fmt::format("\\begin{{tabular}}{{{}}}\n\\hline\n", std::string(table[0].size(), 'l'));
    for (const auto& row : table)
        text += fmt::format("{} \\\\\n{}", joined(row, " & ", escape), &row == table.data() ? "\\hline\n" : "");
    return boost::replace_all_copy(text, "±", "$\\pm$") + "\\hline\n\\end{tabular}\n";
}

}  // namespace steinlab
