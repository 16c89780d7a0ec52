#pragma once

#include <steinlab/target.hpp>

namespace steinlab {

/// Calls `visit(k, column)` for each coordinate k, with column k of −∇² log p at each of the query's points, from
/// forward differences of the score. The query holds the scores, and `scales` a rough size of the distribution by
/// coordinate.
template <class Visit>
void for_each_curvature(const Target& target, Query query, std::span<const double> scales, Visit visit) {
    const View<const double> points = query.points;
    const View<const double> scores = query.score;
    Matrix<double> moved(points);
    Matrix<double> column(points.rows, points.cols);
    query.points = moved;
    query.score = column;
    for (Index k = 0; k < points.cols; ++k) {
        // A network's score has the precision of float32.
        const double step = (target.is_identified() ? 1e-5 : 1e-2) * scales[k];
        for (Index i = 0; i < points.rows; ++i) moved(i, k) += std::max(step, 1e-11 * std::abs(points(i, k)));
        evaluate(target, query);
        for (Index i = 0; i < points.rows; ++i) {
            const double taken = std::exchange(moved(i, k), points(i, k)) - points(i, k);
            for (Index c = 0; c < points.cols; ++c) column(i, c) = (scores(i, c) - column(i, c)) / taken;
        }
        visit(k, View<const double>(column));
    }
}

}  // namespace steinlab
