#pragma once

#include "pair_tiles.hpp"

#include <steinlab/radial.hpp>

namespace steinlab {

/// The two forces of a radial kernel, with their work space. For float and double.
template <class T>
class PairForces {
public:
    /// This is the last visit to `pairs`, which hold the interaction's particles.
    void compute(PairTiles<T>& pairs, const RadialKernel& kernel, double bandwidth, const Interaction& interaction,
                 View<double> phi);

private:
    Matrix<T> columns_;
    /// A wide shape keeps f and f′ of all its tiles.
    struct Kept {
        View<T> values, slopes;
    };
    std::vector<Kept> kernels_;
    Matrix<T> slopes_;
};

}  // namespace steinlab
