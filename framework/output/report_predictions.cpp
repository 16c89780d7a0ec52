#include "report_sections.hpp"

#include "host/scores.hpp"

#include <numeric>

namespace steinlab {
namespace {

/// Up to `most` evenly spaced indices below `count`, the first and the last among them.
std::vector<Index> spaced(Index count, Index most) {
    std::vector<Index> indices(std::min(count, most));
    for (Index i = 1; i < std::ssize(indices); ++i) indices[i] = i * (count - 1) / (std::ssize(indices) - 1);
    return indices;
}

Chart unit_square(const std::string& title, const std::string& x, const std::string& y, const std::string& diagonal) {
    Chart chart(title, x, y);
    chart.spec["square"] = true;
    chart.add("dashed", diagonal, -1, std::array{0.0, 1.0}, std::array{0.0, 1.0});
    return chart;
}

Chart against_observed(const Predictions& predictions) {
    std::vector<double> observed, mean, lower, upper;
    for (const Index i : spaced(std::ssize(predictions.rows), 500)) {
        observed.push_back(predictions.observed[i]);
        mean.push_back(predictions.mean[i]);
        lower.push_back(predictions.lower[i]);
        upper.push_back(predictions.upper[i]);
    }
    const std::string& name = predictions.name;
    Chart chart("Predicted against observed", "observed " + name, "predicted " + name);
    chart.spec["square"] = true;
    const std::array ends{std::ranges::min(observed), std::ranges::max(observed)};
    chart.add("dashed", "perfect", -1, ends, ends);
    chart.add("points", "mean, 90% interval", 0, observed, mean)
        .update({{"low", numbers(lower)}, {"high", numbers(upper)}});
    return chart;
}

Chart interval_calibration(const Predictions& predictions) {
    std::vector<double> levels, covered;
    for (int step = 0; step <= 20; ++step) {
        const double level = step / 20.0;
        levels.push_back(level);
        const auto inside =
            std::ranges::count_if(predictions.rank, [&](double rank) { return std::abs(2 * rank - 1) <= level; });
        covered.push_back(static_cast<double>(inside) / static_cast<double>(predictions.rank.size()));
    }
    Chart chart =
        unit_square("Calibration", "probability of the central interval", "share of rows inside it", "calibrated");
    chart.add("marked", "above: too wide", 0, levels, covered);
    return chart;
}

Chart class_calibration(const Predictions& predictions, const Data& data) {
    constexpr std::size_t bins = 10;
    const bool is_binary = data.layout.classes.size() == 2;
    std::array<double, bins> counts{}, claimed{}, seen{};
    for (Index i = 0; i < std::ssize(predictions.rows); ++i) {
        if (!std::isfinite(predictions.mean[i])) continue;
        const auto bin = std::min(static_cast<std::size_t>(predictions.mean[i] * bins), bins - 1);
        ++counts.at(bin);
        claimed.at(bin) += predictions.mean[i];
        seen.at(bin) +=
            static_cast<Index>(predictions.observed[i]) == (is_binary ? 1 : likeliest_class(predictions, i)) ? 1 : 0;
    }
    std::vector<double> x, y, low, high;
    for (std::size_t bin = 0; bin < bins; ++bin) {
        const double n = counts.at(bin);
        if (n == 0) continue;
        x.push_back(claimed.at(bin) / n);
        y.push_back(seen.at(bin) / n);
        // Wilson's 90% interval.
        constexpr double z = 1.645;
        const double centre = (seen.at(bin) + z * z / 2) / (n + z * z);
        const double half = z * std::sqrt(n * y.back() * (1 - y.back()) + z * z / 4) / (n + z * z);
        low.push_back(centre - half);
        high.push_back(centre + half);
    }
    Chart chart = unit_square(
        "Calibration",
        is_binary ? "predicted chance of class " + data.layout.classes[1] : "confidence in the likeliest class",
        is_binary ? "share of rows in that class" : "share of rows classified right", "calibrated");
    chart.add("marked", "with 90% intervals", 0, x, y).update({{"low", numbers(low)}, {"high", numbers(high)}});
    return chart;
}

}  // namespace

void add_predictions(Page& page, const Predictions& predictions, const Data& data) {
    page.section("Predictions on the test rows");
    if (data.layout.classes.empty()) {
        page.add(against_observed(predictions));
        page.add(interval_calibration(predictions));
        return;
    }
    page.add(class_calibration(predictions, data));
    const auto curve = data.layout.classes.size() == 2 ? roc_curve(predictions) : decltype(roc_curve(predictions))();
    if (curve.empty()) return;
    std::vector<double> x, y;
    for (const Index i : spaced(std::ssize(curve), 500)) {
        x.push_back(curve[i].first);
        y.push_back(curve[i].second);
    }
    Chart chart = unit_square("ROC curve", "false positive rate", "true positive rate", "guessing");
    chart.add("line", "class " + data.layout.classes[1], 0, x, y);
    page.add(chart);
}

}  // namespace steinlab
