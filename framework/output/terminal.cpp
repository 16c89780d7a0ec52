#include "terminal.hpp"

#include <fmt/core.h>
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
    constexpr std::size_t most = 16;
    const auto shown = all.first(all.size() > most ? most / 2 : all.size());
    std::size_t width = std::string_view("parameter").size();
    for (const ParameterSummary& p : shown) width = std::max(width, p.name.size());
    std::string text = fmt::format("\n  {:{}} {:>10} {:>10} {:>10} {:>10} {:>10}\n", "parameter", width, "mean", "sd",
                                   "5%", "50%", "95%");
    for (const ParameterSummary& p : shown) {
        // Enough digits to show the spread, however far from zero it lies.
        const double magnitude = p.sd > 0 ? std::log10(std::abs(p.mean) / p.sd) : 0;
        const int digits = static_cast<int>(std::clamp(magnitude + 3, 4.0, 15.0));
        text += fmt::format("  {0:{1}} {2:10.{7}g} {3:10.4g} {4:10.{7}g} {5:10.{7}g} {6:10.{7}g}\n", printable(p.name),
                            width, p.mean, p.sd, p.q05, p.q50, p.q95, digits);
    }
    if (shown.size() < all.size()) text += fmt::format("  and {} more in summary.json\n", all.size() - shown.size());
    return text;
}

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar() {
    if (shown_at_ > 0) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(Index done, Index steps) {
    constexpr Index width = 30;
    if (!enabled_ || clock_.seconds() < shown_at_ + 0.1) return;
    shown_at_ = clock_.seconds();
    const double left = shown_at_ * static_cast<double>(steps - done) / static_cast<double>(done);
    const std::string line = fmt::format("\r[{:<{}}] {}/{}, {} left\033[K", std::string(width * done / steps, '#'),
                                         width, done, steps, duration(left));
    std::fputs(line.c_str(), stderr);
}

std::string printable(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
    return text;
}

std::string results_table(const std::string& title, const Results& results, bool list_parameters) {
    std::string text = fmt::format("{}: {} steps in {:.3g} s\n", printable(title), results.steps, results.step_seconds);
    if (list_parameters && !results.parameters.empty()) text += parameter_table(results.parameters);
    if (!results.metrics.empty()) text += '\n';
    for (const auto& [name, value] : results.metrics) text += fmt::format("  {:<22} {:10.4g}\n", name, value);
    text += results.verdict.converged ? "\nConverged.\n" : "\nNot converged.\n";
    for (const std::string& reason : results.verdict.reasons) text += fmt::format("  {}\n", printable(reason));
    return text;
}

}  // namespace steinlab
