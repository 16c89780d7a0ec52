#pragma once

#include "results.hpp"

#include <steinlab/radial.hpp>
#include <steinlab/target.hpp>

namespace steinlab {

/// Scores particles against what the target knows about itself: adds metrics, keeps exact draws for the report, and
/// overrules a verdict that the truth contradicts.
void compare_with_truth(View<const double> particles, const Truth& truth, RadialKernel& kernel, Random random,
                        Results& results);

/// `count` exact draws; none if the target cannot make them.
Matrix<double> exact_draws(const Truth& truth, Index count, Index dimension, Random random);

}  // namespace steinlab
