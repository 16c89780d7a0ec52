#pragma once

#include "pair_tiles.hpp"

#include <steinlab/radial.hpp>

namespace steinlab {

/// A tile's f, and f′ or what stands for it.
template <class T>
struct Influence {
    View<const T> values, slopes;
};

/// The two forces of a radial kernel, with their work space. For float and double.
template <class T>
class PairForces {
public:
    /// This is the last visit to `pairs`, which hold the interaction's particles.
    void compute(PairTiles<T>& pairs, const RadialKernel& kernel, double bandwidth, const Interaction& interaction,
                 View<double> phi);

private:
    Matrix<T> columns_;
    std::vector<Influence<T>> profiles_;
    Matrix<T> slopes_;
};

}  // namespace steinlab
