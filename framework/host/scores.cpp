#include "scores.hpp"

#include <steinlab/statistics.hpp>

#include <numeric>

namespace steinlab {

Index likeliest_class(const Predictions& predictions, Index at) {
    const auto chances = predictions.probabilities.row(at);
    return std::ranges::max_element(chances) - chances.begin();
}

std::vector<std::pair<double, double>> roc_curve(const Predictions& predictions) {
    std::array<std::vector<double>, 2> chances;  // by the observed class
    for (std::size_t i = 0; i < predictions.rows.size(); ++i) {
        chances.at(predictions.observed[i] == 1 ? 1 : 0).push_back(predictions.mean[i]);
    }
    auto& [negative, positive] = chances;
    if (negative.empty() || positive.empty()) return {};
    const auto negatives = static_cast<double>(negative.size());
    const auto positives = static_cast<double>(positive.size());
    for (auto& list : chances) sort_numbers(list);

    std::vector<std::pair<double, double>> curve{{0, 0}};
    while (!negative.empty() || !positive.empty()) {
        const double threshold =
            std::max(negative.empty() ? 0 : negative.back(), positive.empty() ? 0 : positive.back());
        for (auto& list : chances) {
            while (!list.empty() && !(list.back() < threshold)) list.pop_back();
        }
        curve.emplace_back(1 - static_cast<double>(negative.size()) / negatives,
                           1 - static_cast<double>(positive.size()) / positives);
    }
    return curve;
}

Figures score_predictions(const Predictions& predictions, const Data& data, const std::string& prefix) {
    Figures figures;
    const auto mean_of = [&](auto term) {
        double sum = 0;
        for (Index i = 0; i < std::ssize(predictions.rows); ++i) sum += term(i, predictions.observed[i]);
        return sum / static_cast<double>(predictions.rows.size());
    };
    const bool is_number = data.layout.classes.empty();
    if (is_number) {
        const double squares = mean_of([&](Index i, double y) { return std::pow(predictions.mean[i] - y, 2); });
        figures.emplace_back(prefix + "rmse", std::sqrt(squares));
    } else {
        figures.emplace_back(prefix + "accuracy", mean_of([&](Index i, double y) {
                                 return likeliest_class(predictions, i) == static_cast<Index>(y);
                             }));
    }
    figures.emplace_back(prefix + "log_likelihood",
                         mean_of([&](Index i, double) { return predictions.log_likelihood[i]; }));
    if (is_number && !predictions.lower.empty()) {
        figures.emplace_back(prefix + "coverage", mean_of([&](Index i, double y) {
                                 return predictions.lower[i] <= y && y <= predictions.upper[i];
                             }));
    }
    if (data.layout.classes.size() == 2) {
        const auto curve = roc_curve(predictions);
        double area = 0;
        for (std::size_t i = 1; i < curve.size(); ++i) {
            area += (curve[i].first - curve[i - 1].first) * (curve[i].second + curve[i - 1].second) / 2;
        }
        if (!curve.empty()) figures.emplace_back(prefix + "auc", area);
    }
    return figures;
}

std::vector<ParameterSummary> summarise(View<const double> particles, std::span<const std::string> names) {
    std::vector<ParameterSummary> summaries;
    std::vector<double> values(particles.rows);
    const auto count = static_cast<double>(particles.rows);
    for (Index k = 0; k < particles.cols; ++k) {
        for (Index i = 0; i < particles.rows; ++i) values[i] = particles(i, k);
        sort_numbers(values);
        const double median = quantile_of_sorted(values, 0.5);
        double mean = 0;
        double squares = 0;
        for (const double value : values) mean += (value - median) / count;
        mean += median;
        for (const double value : values) squares += (value - mean) * (value - mean);
        summaries.push_back({names[k], mean, std::sqrt(squares / std::max(count - 1, 1.0)),
                             quantile_of_sorted(values, 0.05), median, quantile_of_sorted(values, 0.95)});
    }
    return summaries;
}

}  // namespace steinlab
