// How far a set of points is from a distribution. The discrepancies are square roots of V-statistics.
#pragma once

#include <steinlab/radial.hpp>

namespace steinlab {

/// The kernelised Stein discrepancy (Liu, Lee and Jordan, 2016) of points that have these scores.
STEINLAB_API double stein_discrepancy(View<const double> points, View<const double> scores, const RadialKernel& kernel,
                                      double bandwidth);

struct FitTest {
    /// The U-statistic of the squared discrepancy.
    double statistic;
    double p_value;
};

/// Tests whether independent points come from the distribution that gave their scores, by the same paper's bootstrap.
/// Each coordinate is first scaled by its spread.
STEINLAB_API FitTest test_fit(View<const double> points, View<const double> scores, RadialKernel& kernel,
                              Random random);

/// The maximum mean discrepancy (Gretton et al., 2012) between two sets of points.
STEINLAB_API double mean_discrepancy(View<const double> first, View<const double> second, const RadialKernel& kernel,
                                     double bandwidth);

}  // namespace steinlab
