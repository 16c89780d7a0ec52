// Matrix products, on vector instructions chosen at run time. Large ones use `parallel_for`, and an element's
// value depends on the shapes alone.
#pragma once

#include <steinlab/view.hpp>

namespace steinlab {

/// A factor of a product: a view, or `transposed(view)`.
template <class T>
struct Factor {
    View<const T> view;
    bool is_transposed = false;

    Factor(View<const T> matrix, bool flip = false) : view(matrix), is_transposed(flip) {}
    Factor(const View<T>& matrix) : view(matrix) {}
};

template <class T>
Factor<std::remove_const_t<T>> transposed(const View<T>& view) {
    return {view, true};
}

enum class Write { replace, add };

/// result = a b, or result += a b. `result` must not overlap a factor.
STEINLAB_API void multiply(Factor<double> a, Factor<double> b, View<double> result, Write write = Write::replace);
STEINLAB_API void multiply(Factor<float> a, Factor<float> b, View<float> result, Write write = Write::replace);

/// sums[j] += Σ_i matrix(i, j).
STEINLAB_API void add_rows(View<const float> matrix, std::span<float> sums);

}  // namespace steinlab
