#pragma once

#include "../kernels/columns.hpp"

#include <steinlab/product.hpp>

namespace steinlab {

/// The whole matrix of squared distances between some points.
struct Distances {
    View<double> find(View<const double> points) {
        const Index n = points.rows;
        column_means(points, centre);
        subtract(points, centre, centred);
        const View<double> r = squared.resize(n, n);
        multiply(centred, transposed(centred), r);
        norms.resize(n);
        for (Index i = 0; i < n; ++i) norms[i] = r(i, i);
        vector_for(n, n, [r, own = norms.data()](Index i, Index j) {
            const double distance = own[i] + own[j] - 2 * r(i, j);
            r(i, j) = distance > 0 ? distance : 0;
        });
        return r;
    }

    Matrix<double> squared, centred;
    std::vector<double> centre, norms;
};

}  // namespace steinlab
