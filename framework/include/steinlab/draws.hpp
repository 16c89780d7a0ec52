// The draws of Markov chains, and how far they can be trusted (docs/methods.md).
#pragma once

#include <steinlab/state.hpp>
#include <steinlab/target.hpp>

namespace steinlab {

struct STEINLAB_API Draws {
    /// A trajectory has diverged once its energy is this far off.
    static constexpr double divergent_energy = 1000;

    Index chains = 0;
    Index length = 0;
    /// On the unconstrained scale, chain after chain.
    Matrix<double> points;
    /// By draw; empty if the sampler does not compute it.
    std::vector<double> log_density;
    /// By draw: how many of the transitions since the one before have diverged.
    std::vector<double> divergent;
    /// Transitions from one draw to the next.
    Index thinning = 1;

    Draws() = default;
    /// Sizes past the limit are an InputError.
    Draws(Index chain_count, Index draws_each, Index dimension, bool has_log_density = true);

    void record(Index chain, Index draw, std::span<const double> point, double log_p = 0);
    void exchange(State& state);
};

/// Of one quantity (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021). All are NaN if it never changes.
struct Mixing {
    /// Split and rank-normalised: the larger of the values for the draws and for their distances from the median.
    double rhat = NAN;
    double ess_bulk = NAN;
    /// The smaller of those for the 5% and 95% quantiles.
    double ess_tail = NAN;
    /// The Monte Carlo error of the standard deviation, as a share of it.
    double sd_error = NAN;
};

/// `values` has a row for each chain.
STEINLAB_API Mixing measure_mixing(View<const double> values);

struct STEINLAB_API Diagnosis {
    /// `values` are the draws as the target reports them.
    Diagnosis(const Draws& draws, View<const double> values, std::span<const std::string> names);

    /// By column of the values.
    std::vector<Mixing> columns;
    /// The worst of each figure, the log density's included.
    Mixing worst;
    double divergences = 0;
    /// Whether there are too many of those, and whether R-hat and the effective sample sizes pass.
    bool diverges = false;
    bool has_mixed = false;
    /// A sentence for each check that fails.
    std::vector<std::string> faults;
};

}  // namespace steinlab
