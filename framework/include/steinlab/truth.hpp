#pragma once

#include <steinlab/random.hpp>

#include <array>
#include <functional>

namespace steinlab {

/// What a target knows about itself, on the unconstrained scale. Runs are scored and drawn against whatever is set.
struct Truth {
    /// By coordinate.
    std::vector<double> mean{};
    std::vector<double> sd{};

    /// Writes an exact draw.
    std::function<void(Random&, std::span<double> point)> draw{};

    /// The probability of each mode, if there are several.
    std::vector<double> mode_weights{};
    /// Adds to `shares` how much the point belongs to each mode: 1 in all.
    std::function<void(std::span<const double> point, std::span<double> shares)> assign_mode{};

    /// For a target of more than two dimensions that is worth animating: two coordinates (from 0) for the horizontal
    /// and vertical axes, and their joint log density up to a constant.
    std::array<Index, 2> plane{};
    std::function<double(double, double)> plane_log_density{};
};

}  // namespace steinlab
