#pragma once

#include <steinlab/target.hpp>

namespace steinlab {

struct GradientCheck {
    /// The largest error among the comparisons, relative to the size of the derivative.
    double error = 0;
    Index comparisons = 0;
    /// Empty if the score is right; otherwise a sentence about the worst comparison.
    std::string fault;
};

/// Compares the score with central differences of the log density at each of `points`: by coordinate, and in
/// many dimensions also along random directions.
GradientCheck check_gradient(const Target& target, View<const double> points, Random random);

}  // namespace steinlab
