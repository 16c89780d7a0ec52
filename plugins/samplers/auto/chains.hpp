#pragma once

#include "walkers.hpp"

#include <steinlab/draws.hpp>
#include <steinlab/figures.hpp>

namespace steinlab {

/// Independent Markov chains that share one tuning. A sweep is a Hamiltonian move and, in few dimensions, a jump.
/// They warm up in windows until nothing drifts, and then fill the draws with the tuning fixed.
class Chains {
public:
    /// From `count` points that lie far apart, among the particles and the places that `starts` climb to.
    void start(const Target& target, const Walkers& particles, const Walkers& starts, Index count);

    /// False once `draws` is full.
    bool sweep(const Target& target, Random random, Draws& draws, Figures* trace);

    /// Tunes anew from draws that have failed the checks, and sets their thinning. False if trying again is of no
    /// use, or would take more than `gradients`.
    bool try_again(const Target& target, const Diagnosis& diagnosis, double gradients, Draws& draws);

    /// Makes room for more draws after the present ones, once. False if they would be too many or too dear.
    bool lengthen(double gradients, Draws& draws);

    const Walkers& walkers() const { return walkers_; }
    /// A guess while they warm up.
    Index sweeps_left(const Draws& draws) const;
    void exchange(State& state);

private:
    void open_window();
    void close_window();
    void retune(const Walkers& sample);
    double trajectory_time(View<const double> points) const;
    Index leaps() const;

    Walkers walkers_, window_;
    /// The particles that it started from, and what the jumps are made of.
    Matrix<double> scouts_, anchors_;
    Metric metric_;
    double size_ = 0;
    /// The length of a trajectory.
    double time_ = 0;
    double goal_ = 0.8;
    double log_sizes_ = 0;
    double last_level_ = -HUGE_VAL;
    bool is_dense_ = false;
    bool is_warm_ = false;
    bool is_lengthened_ = false;
    /// Counted in this window or these draws; windows in this round; rounds.
    Index sweeps_ = 0, windows_ = 0, rounds_ = 0;
};

}  // namespace steinlab
