#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace steinlab {
namespace {

std::string duration(double seconds) {
    const auto whole = static_cast<long>(std::ceil(seconds));
    if (whole < 60) return fmt::format("{} s", whole);
    if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string parameter_table(std::span<const ParameterSummary> all) {
    constexpr std::size_t most = 24;
    const auto shown = all.first(all.size() > most ? most / 2 : all.size());
    std::string text = '\n' + aligned(parameter_rows(shown));
    if (shown.size() < all.size()) text += fmt::format("  and {} more in summary.json\n", all.size() - shown.size());
    return text;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressBar::clear() const {
    if (shown_at_ > 0) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double share_done, const char* unit, Index count, Index total) {
    constexpr int width = 30;
    if (!enabled_ || clock_.seconds() < shown_at_ + 0.1) return;
    shown_at_ = clock_.seconds();
    const std::string line =
        fmt::format("\r[{:<{}}] {} {}/{}, {} left\033[K", std::string(std::lround(width * share_done), '#'), width,
                    unit, count, total, duration(shown_at_ * (1 / share_done - 1)));
    std::fputs(line.c_str(), stderr);
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return text;
}

std::string aligned(const TextTable& table) {
    std::vector<std::size_t> widths(table[0].size());
    for (const auto& row : table) {
        for (std::size_t k = 0; k < row.size(); ++k) widths[k] = std::max(widths[k], row[k].size());
    }
    std::string text;
    for (const auto& row : table) {
        text += fmt::format("  {:<{}}", printable(row[0]), widths[0]);
        for (std::size_t k = 1; k < row.size(); ++k) text += fmt::format("  {:>{}}", printable(row[k]), widths[k]);
        text += '\n';
    }
    return text;
}

std::string study_table(const Study& study) {
    constexpr std::size_t most_rows = 60;
    std::string text = printable(study.title) + '\n';
    for (TextTable table : {means_table(study), differences_table(study)}) {
        const std::size_t hidden = table.size() - std::min(table.size(), most_rows);
        table.resize(table.size() - hidden);
        if (table.size() > 1)
            text += '\n' + aligned(table) + (hidden > 0 ? fmt::format("  and {} more\n", hidden) : "");
    }
    const auto failed = std::ranges::count_if(study.trials, [](const Trial& trial) { return !trial.failure.empty(); });
    return text + fmt::format("\n{} of {} runs converged, and {} failed.\n",
                              std::ranges::count(study.trials, true, &Trial::converged), study.trials.size(), failed);
}

std::string results_table(const std::string& title, const Results& results, bool list_parameters) {
    std::string text = fmt::format("{}: {} steps in {:.3g} s\n", printable(title), results.steps, results.step_seconds);
    if (list_parameters && !results.parameters.empty()) text += parameter_table(results.parameters);
    if (!results.metrics.empty()) text += '\n';
    for (const auto& [name, value] : results.metrics)
        text += fmt::format("  {:<22} {:>10}\n", name, short_figure(value, 4));
    text += results.verdict.converged ? "\nConverged.\n" : "\nNot converged.\n";
    for (const std::string& reason : results.verdict.reasons) text += fmt::format("  {}\n", printable(reason));
    return text;
}

}  // namespace steinlab
