// Points that carry their log density and score, and the Metropolis moves on them.
#pragma once

#include "../../kernels/metric.hpp"

#include <steinlab/target.hpp>

namespace steinlab {

Matrix<double> stacked(View<const double> upper, View<const double> lower);

struct Walkers {
    Matrix<double> points, scores;
    /// −∞, with a score of 0, wherever anything is not finite.
    std::vector<double> log_density;

    Walkers() = default;
    Walkers(Index count, Index dimension) : points(count, dimension), scores(count, dimension), log_density(count) {}
    Walkers(const Target& target, Matrix<double> at);

    Index size() const { return points.rows; }
    double mean_log_density() const;
    void set(Index place, const Walkers& source, Index from);
    Walkers chosen(std::span<const Index> places) const;
    void append(const Walkers& more);
    void exchange(State& state, const std::string& name);
};

struct Moved {
    /// The mean probability.
    double acceptance = 0;
    /// By walker: whether its energy grew without bound.
    std::vector<double> diverged;
};

/// One move of Hamiltonian Monte Carlo for each walker, which takes `leaps` steps of about `size` in the metric.
Moved hamiltonian_move(const Target& target, const Metric& metric, double size, Index leaps, Random random,
                       Walkers& walkers);

/// Climbs from each start until it reaches the log density `level`, and returns those that come near it.
Walkers climb(const Target& target, const Metric& metric, double level, Walkers starts);

/// Proposes x + a − b, with a and b from `anchors`, which can carry a walker from one mode to another (ter Braak and
/// Vrugt, 2008).
void jump(const Target& target, View<const double> anchors, Random random, Walkers& walkers);

}  // namespace steinlab
