#pragma once

#include <steinlab/target.hpp>

namespace steinlab {

/// Where the particles were along a run, in one or two coordinates. Its size has a fixed bound.
struct Film {
    struct Frame {
        Index step;
        /// A row for each particle, and a column for each coordinate.
        Matrix<double> points;
    };

    /// Empty if the target cannot be drawn.
    std::vector<Index> coordinates;
    std::vector<Frame> frames;

    Film() = default;
    Film(const Target& target, const Truth& truth);

    /// Keeps some of the steps that it is offered: the first, the last, and more early ones than late ones.
    void offer(View<const double> particles, Index done, Index steps);
};

/// These columns of the first `most` rows.
Matrix<double> project(View<const double> points, std::span<const Index> coordinates, Index most);

}  // namespace steinlab
