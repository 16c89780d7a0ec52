#pragma once

#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {

/// `factorise` for the top rows of a matrix, whose diagonal held `sizes` at first.
inline bool factorise_rows(View<double> a, const double* sizes) {
    return vectorized([=] {
        bool is_positive = true;
        for (Index k = 0; k < a.rows; ++k) {
            double* row = &a(k, 0);
            Index j = 0;
            for (; j + 4 <= k; j += 4) {
                const double *p = &a(j, 0), *q = &a(j + 1, 0), *r = &a(j + 2, 0), *s = &a(j + 3, 0);
                const double w = p[k], x = q[k], y = r[k], z = s[k];
#pragma omp simd
                for (Index c = k / 8 * 8; c < a.cols; ++c) row[c] -= (w * p[c] + x * q[c]) + (y * r[c] + z * s[c]);
            }
            for (; j < k; ++j) {
                const double* p = &a(j, 0);
                const double w = p[k];
#pragma omp simd
                for (Index c = k / 8 * 8; c < a.cols; ++c) row[c] -= w * p[c];
            }
            const bool is_usable = row[k] > 1e-13 * sizes[k];
            is_positive &= is_usable;
            const double factor = is_usable ? 1 / std::sqrt(row[k]) : 0;
#pragma omp simd
            for (Index c = 0; c < a.cols; ++c) row[c] = c < k ? 0 : row[c] * factor;
        }
        return is_positive;
    });
}

/// Replaces the upper triangle of a symmetric matrix by U, where it equals UᵀU. A direction in which it is not positive
/// gets a row of zeros, and the result is then false. Most are too small and many for a library's set-up to pay.
inline bool factorise(View<double> a) {
    constexpr Index band = 32;
    bool is_positive = true;
    for (Index top = 0; top < a.rows; top += band) {
        const View<double> rows = a.slice(top, std::min(a.rows, top + band)).columns(top, a.cols);
        std::array<double, band> sizes{};
        for (Index k = 0; k < rows.rows; ++k) {
            sizes.at(k) = rows(k, k);
            std::fill_n(&a(top + k, 0), top, 0);
        }
        if (top > 0) {
            thread_local Matrix<double> scratch;
            const View<const double> above = a.slice(0, top).columns(top, a.cols);
            const View<double> negative = scratch.resize(top, rows.rows);
            vector_for(top, rows.rows, [=](Index j, Index k) { negative(j, k) = -above(j, k); });
            multiply(transposed(negative), above, rows, Write::add);
        }
        is_positive &= factorise_rows(rows, sizes.data());
    }
    return is_positive;
}

}  // namespace steinlab
