#pragma once

#include <steinlab/view.hpp>

namespace steinlab {

/// Ascending, with vector instructions. If there is a NaN, the order is left as it is.
STEINLAB_API void sort_numbers(std::span<double> values);

/// By linear interpolation, as NumPy and R do by default.
STEINLAB_API double quantile_of_sorted(std::span<const double> values, double level);

/// The density of `values` in equal bins over [low, high). Those outside count towards the total only.
STEINLAB_API std::vector<double> density_histogram(std::span<const double> values, double low, double high, Index bins);

/// At most `most` of the rows, evenly spaced.
STEINLAB_API std::vector<Index> thinned(std::span<const Index> rows, Index most);
STEINLAB_API Matrix<double> thinned(View<const double> matrix, Index most);

}  // namespace steinlab
