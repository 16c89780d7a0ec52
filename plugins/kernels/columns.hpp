#pragma once

#include <steinlab/simd.hpp>

namespace steinlab {

inline void column_means(View<const double> points, std::vector<double>& means) {
    means.assign(points.cols, 0);
    double* sums = means.data();
    const double share = 1 / static_cast<double>(points.rows);
    // Differences from the first point keep the digits of a cloud that is far from the origin.
    vector_for(points.rows, points.cols, [=](Index i, Index k) { sums[k] += share * (points(i, k) - points(0, k)); });
    vector_for(points.cols, [=](Index k) { sums[k] += points(0, k); });
}

inline View<double> subtract(View<const double> points, const std::vector<double>& centre, Matrix<double>& into) {
    const View<double> result = into.resize(points.rows, points.cols);
    const double* origin = centre.data();
    vector_for(points.rows, points.cols, [=](Index i, Index k) { result(i, k) = points(i, k) - origin[k]; });
    return result;
}

}  // namespace steinlab
