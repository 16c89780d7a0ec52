#pragma once

#include "results.hpp"

#include <steinlab/statistics.hpp>

namespace steinlab {

/// Of the draws of chains, this many evenly spaced ones make the predictions.
inline constexpr Index most_predicting_draws = 1000;

/// `rmse` and `coverage` for a number, `accuracy` and (with two classes present) `auc` for classes, and
/// `log_likelihood`, each behind `prefix`.
Figures score_predictions(const Predictions& predictions, const Data& data, const std::string& prefix);

/// The receiver operating characteristic of two classes, as (false, true) positive rates from (0, 0) to (1, 1).
/// Empty if a class is missing.
std::vector<std::pair<double, double>> roc_curve(const Predictions& predictions);

Index likeliest_class(const Predictions& predictions, Index at);

std::vector<ParameterSummary> summarise(View<const double> particles, std::span<const std::string> names);

}  // namespace steinlab
