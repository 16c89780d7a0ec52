// Finding the k-th smallest of many numbers by counting and collecting, which vectorises where partitioning does not.
#pragma once

#include <steinlab/view.hpp>

namespace steinlab {

/// The closed interval [low, high].
struct Bracket {
    double low;
    double high;
};

struct Sifted {
    Index below = 0;
    Index inside = 0;
};

/// Counts the values below the bracket and copies those inside it to `kept`.
/// With `above_diagonal`, it looks only at the elements (i, j) with j > i.
Sifted sift(View<const double> values, bool above_diagonal, Bracket bracket, double* kept);
Sifted sift(View<const float> values, bool above_diagonal, Bracket bracket, double* kept);

/// The values of rank `first` and `second` (from 0; equal or neighbours) among `values`, which lie in `bracket`
/// and are reordered. Fastest when they are spread evenly over it.
Bracket select(std::span<double> values, Bracket bracket, Index first, Index second);

}  // namespace steinlab
