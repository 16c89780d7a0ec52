#include "scene.hpp"

#include <steinlab/statistics.hpp>

#include <numeric>

namespace steinlab {
namespace {

/// Fine enough for the eye, but coarser if the target is dear.
Index grid_side(const Target& target) {
    constexpr double budget_nanoseconds = 1e8;
    const double affordable = std::sqrt(budget_nanoseconds / target.cost(std::ssize(target.rows())).nanoseconds);
    return static_cast<Index>(std::clamp(affordable, 32.0, 300.0)) | 1;
}

}  // namespace

Scene::Scene(const Target& target, const Results& results) : film(results.film), x(window(target, results, 0)) {
    if (!is_line()) y = window(target, results, 1);
    if (target.has_log_density()) evaluate_grid(target);
    if (!is_line()) return;
    double peak = std::ranges::max(histogram(film.frames.back()));
    for (const double density : curve()) peak = std::max(peak, density);
    y = {"density", 0, 1.25 * peak};
}

/// Holds nearly all of the target, and of the particles at the start and at the end.
Scene::Axis Scene::window(const Target& target, const Results& results, Index column) const {
    const Index coordinate = film.coordinates[column];
    Axis axis{results.names[std::min(coordinate, std::ssize(results.names) - 1)], HUGE_VAL, -HUGE_VAL};
    if (results.particles(0, coordinate) != film.frames.back().points(0, column) ||
        std::ssize(results.names) < target.dimension()) {
        axis.label += " (unconstrained)";
    }
    const auto include = [&](View<const double> values, double tail) {
        const Matrix<double> sorted(values);
        sort_numbers(sorted.flat());
        axis.low = std::min(axis.low, quantile_of_sorted(sorted.flat(), tail));
        axis.high = std::max(axis.high, quantile_of_sorted(sorted.flat(), 1 - tail));
    };
    include(film.frames.front().points.columns(column, column + 1), 0.01);
    include(film.frames.back().points.columns(column, column + 1), 0.01);
    // A target that names its own plane is there for its neck, which its long tails would hide.
    if (!results.exact.empty())
        include(results.exact.columns(coordinate, coordinate + 1), target.truth().plane_log_density ? 0.025 : 0.005);
    const double margin =
        axis.high > axis.low ? 0.15 * (axis.high - axis.low) : std::max(1.0, 1e-6 * std::abs(axis.low));
    axis.low -= margin;
    axis.high += margin;
    return axis;
}

void Scene::evaluate_grid(const Target& target) {
    const Index side = grid_side(target);
    grid_.resize(is_line() ? 1 : side, is_line() ? 2 * side : side);
    Matrix<double> points(grid_.size(), std::ssize(film.coordinates));
    for (Index e = 0; e < points.rows; ++e) {
        const auto [row, col] = std::div(e, grid_.cols);
        points(e, 0) = std::lerp(x.low, x.high, static_cast<double>(col) / static_cast<double>(grid_.cols - 1));
        if (!is_line())
            points(e, 1) = std::lerp(y.high, y.low, static_cast<double>(row) / static_cast<double>(side - 1));
    }
    if (const auto plane = target.truth().plane_log_density; plane && !is_line()) {
        for (Index e = 0; e < points.rows; ++e) grid_.data[e] = plane(points(e, 0), points(e, 1));
    } else {
        evaluate(target, {.points = points, .log_density = grid_.flat()});
    }
    for (double& height : grid_.flat()) height = std::isfinite(height) ? height : -1e300;
    const double top = std::ranges::max(grid_.flat());
    double total = 0;
    for (double& height : grid_.flat()) total += std::exp(height = std::max(height - top, -100.0));

    if (is_line()) {
        const double spacing = (x.high - x.low) / static_cast<double>(grid_.cols - 1);
        for (double& height : grid_.flat()) height = std::exp(height) / (total * spacing);
        return;
    }
    const Matrix<double> sorted = grid_;
    sort_numbers(sorted.flat());
    double outside = 0;
    for (const double height : sorted.flat()) {
        for (std::size_t level = 0; level < masses.size(); ++level) {
            if (outside <= 1 - masses.at(level)) levels_.at(level) = height;
        }
        outside += std::exp(height) / total;
    }
}

Matrix<std::uint8_t> Scene::bands(Index width, Index height) const {
    Matrix<std::uint8_t> result(height, width);
    if (grid_.empty()) return result;
    const auto locate = [&](Index pixel, Index pixels) {
        const double at =
            (static_cast<double>(pixel) + 0.5) / static_cast<double>(pixels) * static_cast<double>(grid_.cols - 1);
        return std::pair(static_cast<Index>(at), at - std::floor(at));
    };
    for (Index row = 0; row < height; ++row) {
        const auto [i, down] = locate(row, height);
        for (Index col = 0; col < width; ++col) {
            const auto [j, across] = locate(col, width);
            const double above = grid_(i, j) + across * (grid_(i, j + 1) - grid_(i, j));
            const double below = grid_(i + 1, j) + across * (grid_(i + 1, j + 1) - grid_(i + 1, j));
            result(row, col) = std::ranges::upper_bound(levels_, above + down * (below - above)) - levels_.begin();
        }
    }
    return result;
}

std::vector<double> Scene::histogram(const Film::Frame& frame) const {
    return density_histogram(frame.points.flat(), x.low, x.high, 40);
}

}  // namespace steinlab
