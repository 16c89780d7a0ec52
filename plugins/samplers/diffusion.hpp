#pragma once

#include "distances.hpp"

#include <steinlab/draws.hpp>
#include <steinlab/radial.hpp>

namespace steinlab {

/// The noise that makes SVGD's particles Markov chains with the target as their limit (Gallego and Ríos Insua, 2018):
/// each coordinate gets N(0, 2 · rate · K/n) across the particles. The first half of the steps is a warm-up, after
/// which the bandwidth stays fixed and draws are kept.
class Diffusion {
public:
    Diffusion(RadialKernel& kernel, Index particles, Index dimension, Index steps, Index length, Random random);

    /// In place of the kernel's own fit.
    void fit(View<const double> particles, Index step);
    /// Adds the noise to `next`, and keeps it as a draw when one is due.
    void shake(View<const double> particles, Index step, double rate, View<double> next);

    const Draws& draws() const { return draws_; }
    void exchange(State& state);

private:
    RadialKernel& kernel_;
    Random random_;
    Draws draws_;
    Index warmup_;
    double bandwidth_ = 1;
    Matrix<double> fitted_on_, root_, noise_;
    Distances distances_;
};

}  // namespace steinlab
