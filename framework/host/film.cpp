#include "film.hpp"

namespace steinlab {

Film::Film(const Target& target, const Truth& truth) {
    if (target.dimension() == 1) {
        coordinates = {0};
    } else if (truth.plane_log_density) {
        coordinates = {truth.plane[0], truth.plane[1]};
    } else if (target.dimension() == 2) {
        coordinates = {0, 1};
    }
}

void Film::offer(View<const double> particles, Index done, Index steps) {
    constexpr Index most_particles = 1000;
    constexpr double most_frames = 90;
    const auto frame_of = [&](Index step) {
        return std::floor(most_frames * std::pow(static_cast<double>(step) / static_cast<double>(steps), 0.6));
    };
    if (coordinates.empty() || (!frames.empty() && done < steps && frame_of(done) <= frame_of(frames.back().step)))
        return;
    frames.push_back({done, project(particles, coordinates, most_particles)});
}

Matrix<double> project(View<const double> points, std::span<const Index> coordinates, Index most) {
    Matrix<double> result(std::min(points.rows, most), std::ssize(coordinates));
    for (Index i = 0; i < result.rows; ++i) {
        for (Index k = 0; k < result.cols; ++k) result(i, k) = points(i, coordinates[k]);
    }
    return result;
}

}  // namespace steinlab
