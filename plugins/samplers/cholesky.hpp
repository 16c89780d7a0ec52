#pragma once

#include <steinlab/simd.hpp>

namespace steinlab {

/// Replaces the upper triangle of a symmetric matrix by U, where it equals UᵀU. A direction in which it is not positive
/// gets a row of zeros, and the result is then false. For matrices too small and many for a library's set-up to pay.
inline bool factorise(View<double> a) {
    return vectorized([=] {
        bool is_positive = true;
        for (Index k = 0; k < a.rows; ++k) {
            double* row = &a(k, 0);
            const double size = row[k];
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
            const bool is_usable = row[k] > 1e-13 * size;
            is_positive &= is_usable;
            const double factor = is_usable ? 1 / std::sqrt(row[k]) : 0;
#pragma omp simd
            for (Index c = 0; c < a.cols; ++c) row[c] = c < k ? 0 : row[c] * factor;
        }
        return is_positive;
    });
}

}  // namespace steinlab
