#pragma once

#include <steinlab/data.hpp>
#include <steinlab/likelihood.hpp>

namespace steinlab {

/// The posterior predictive distribution of some rows, in the response's own units.
struct Predictions {
    std::vector<Index> rows;
    /// What is predicted, and its observed values: numbers, or indices into the layout's classes.
    std::string name;
    std::vector<double> observed;
    /// For a number: its mean and central 90% interval. For two classes: the probability of the second, and the
    /// central 90% of the members' values for it. For more classes: the same for the likeliest class.
    std::vector<double> mean, lower, upper;
    /// The log of the members' mean density at the observed response.
    std::vector<double> log_likelihood;
    /// For a number: the predicted probability of a value below the observed one.
    std::vector<double> rank;
    /// For classes: rows × classes.
    Matrix<double> probabilities;
    /// For a categorical likelihood: the members' mean logits, in the same shape.
    Matrix<double> logits;
};

/// Intervals and ranks cost more than the rest, and a trace does without them.
enum class Detail { scores, intervals };

/// Several fits of one model, such as SVGD's particles.
struct Ensemble {
    Likelihood likelihood;
    Index members;
    /// Of one member for one row: 1, or the number of classes if the likelihood is categorical.
    Index outputs;
    /// For a gaussian likelihood: each member's noise, on the scaled response.
    std::vector<double> noise_sd;
    /// Fills rows × (members · outputs) with scaled means or logits. Called from several threads.
    std::function<void(std::span<const Index> rows, View<double> result)> evaluate;
    /// The most rows that it is given at once.
    Index chunk = 96;

    /// For a number that is not normal, with the likelihood left as gaussian: a member's outputs are the log density
    /// of the observed value, the mean (NaN if it is not known) and then the arguments from which this draws.
    std::function<void(Random&, View<const double> arguments, View<double> values)> draw{};
    /// By row, if what is predicted is a function of the data's response.
    std::span<const double> observed{};

    /// Puts one member's outputs into such a result.
    static void store(View<const float> outputs, Index member, View<double> result) {
        for (Index r = 0; r < outputs.rows; ++r) std::ranges::copy(outputs.row(r), &result(r, member * outputs.cols));
    }
};

STEINLAB_API Predictions predict(const Ensemble& ensemble, const Data& data, std::span<const Index> rows,
                                 Detail detail);

}  // namespace steinlab
