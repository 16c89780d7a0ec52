#pragma once

#include <steinlab/view.hpp>

namespace steinlab {

/// Ascending, with vector instructions. If there is a NaN, the order is left as it is.
STEINLAB_API void sort_numbers(std::span<double> values);

/// By linear interpolation, as NumPy and R do by default.
STEINLAB_API double quantile_of_sorted(std::span<const double> values, double level);

}  // namespace steinlab
