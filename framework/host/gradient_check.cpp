#include "gradient_check.hpp"

#include "scores.hpp"

#include <fmt/format.h>

#include <numeric>

namespace steinlab {
namespace {

constexpr Index most_coordinates = 48;
constexpr Index random_directions = 4;
constexpr Index most_rows = 200;

struct Comparison {
    double claimed;
    double measured = NAN;
    double error = INFINITY;
};

/// No one step suits every scale and precision, so it tries several and keeps the best. A wrong score agrees with none.
Comparison compare(const Target& target, Query query, std::span<const double> point, std::span<const double> score,
                   std::span<const double> direction) {
    constexpr Index sizes = 24;
    const Index d = std::ssize(point);
    const auto step = [](Index size) { return std::ldexp(1.0, static_cast<int>(4 - 3 * size / 2)); };
    Matrix<double> probes(2 * sizes, d);
    for (Index i = 0; i < probes.rows; ++i) {
        for (Index k = 0; k < d; ++k) probes(i, k) = point[k] + (i % 2 == 0 ? 1 : -1) * step(i / 2) * direction[k];
    }
    std::vector<double> heights(probes.rows);
    query.points = probes;
    query.log_density = heights;
    evaluate(target, query);

    Comparison best{std::inner_product(score.begin(), score.end(), direction.begin(), 0.0)};
    // A derivative far below the score's typical size cannot be measured to its own precision.
    const double typical =
        std::sqrt(std::inner_product(score.begin(), score.end(), score.begin(), 0.0) / static_cast<double>(d));
    for (Index size = 0; size < sizes; ++size) {
        const double measured = (heights[2 * size] - heights[2 * size + 1]) / (2 * step(size));
        const double scale = std::max({std::abs(best.claimed), std::abs(measured), 0.05 * typical, 1e-12});
        const double error = std::abs(measured - best.claimed) / scale;
        // Short steps that are lost in rounding measure 0, which must not vouch for a score of 0.
        const bool is_lost = size > 6 && measured == 0;
        if (error < best.error && !is_lost) best = {best.claimed, measured, error};
    }
    return best;
}

}  // namespace

GradientCheck check_gradient(const Target& target, View<const double> points, Random random) {
    // In a network, long steps cross kinks and short ones drown in float32 rounding; the best is often 0.5% off.
    const double tolerance = target.is_identified() ? 1e-3 : 5e-2;
    const Index d = points.cols;
    const std::vector<Index> batch = thinned(target.rows(), most_rows);
    const Query base{.points = points, .batch = batch};
    Matrix<double> scores(points.rows, d);
    Query query = base;
    query.score = scores;
    evaluate(target, query);

    std::vector<Index> coordinates(d);
    std::iota(coordinates.begin(), coordinates.end(), 0);
    // The last coordinates are often hyperparameters, each with a formula of its own.
    if (d > most_coordinates) random.shuffle(std::span(coordinates).first(d - 4));
    coordinates.erase(coordinates.begin(), coordinates.end() - std::min(d, most_coordinates));
    if (d > most_coordinates) coordinates.insert(coordinates.end(), random_directions, -1);

    GradientCheck check;
    for (Index i = 0; i < points.rows; ++i) {
        for (const Index k : coordinates) {
            std::vector<double> direction(d);
            if (k >= 0) direction[k] = 1;
            if (k < 0) std::ranges::generate(direction, [&] { return random.normal() / std::sqrt(d); });
            const Comparison result = compare(target, base, points.row(i), scores.row(i), direction);
            ++check.comparisons;
            if (result.error <= check.error) continue;
            check.error = result.error;
            if (check.error <= tolerance) continue;
            check.fault = fmt::format(
                "At particle {}, the score along {} is {:.6g}, but the log density changes at a rate of {:.6g}.", i + 1,
                k >= 0 ? fmt::format("coordinate {}", k + 1) : "a random direction", result.claimed, result.measured);
        }
    }
    return check;
}

}  // namespace steinlab
