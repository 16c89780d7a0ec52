#pragma once

#include "pair_tiles.hpp"
#include "selection.hpp"

namespace steinlab {

/// Exact order statistics of the n(n − 1)/2 squared distances between distinct points, without sorting or storing
/// them. It looks first in a narrow bracket where its last answers point; that affects its speed only.
template <class T>
class PairMedian {
public:
    /// The distances of rank `first` and `second` (from 0; equal or neighbours).
    Bracket find(PairTiles<T>& pairs, Index first, Index second);

    Index count_zeros(PairTiles<T>& pairs) { return collect(pairs, {0, 0}).inside; }

private:
    Sifted collect(PairTiles<T>& pairs, Bracket bracket);
    Sifted pool(const Team& team, Sifted own);
    Bracket narrow(PairTiles<T>& pairs, Index rank) const;
    Bracket search(PairTiles<T>& pairs, Index first, Index second);
    bool holds(Sifted sifted, Index first, Index second) const;
    Bracket pick(Sifted sifted, Bracket bracket, Index first, Index second);

    Matrix<double> collected_;
    Index capacity_ = 0;
    double last_ = 0;
    double growth_ = 1;  // last_ over the answer before it
    bool is_drifting_ = false;
    double reach_ = 0.02;  // half the bracket's relative width
};

}  // namespace steinlab
