#pragma once

#include <steinlab/data.hpp>

namespace steinlab {

/// Sets each feature's centre and scale from its column of `values` in `rows`, by `method`: "standard", "minmax" or
/// "none". A constant column is only centred.
void fit_scaling(const std::string& method, View<const double> values, std::span<const Index> rows,
                 std::span<Feature> features);

}  // namespace steinlab
