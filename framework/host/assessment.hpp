#pragma once

#include "experiment.hpp"
#include "results.hpp"

namespace steinlab {

/// Scores a sampler's particles, along the run and at its end.
class Assessment {
public:
    explicit Assessment(const Experiment& experiment);

    /// Sees the state before the first step and after each one.
    void watch(Index done);
    void trace(TraceRow& row);
    /// Fills in the metrics, the predictions and the verdict.
    void conclude(Results& results);
    /// Fills in the particles and their summary.
    void keep_state(Results& results) const;

private:
    std::optional<Predictions> predict(std::span<const Index> rows, Detail detail) const;
    Matrix<double> scores(View<const double> particles) const;
    View<const double> measured_particles() const;
    double stein_discrepancy(View<const double> scores) const;

    const Experiment& experiment_;
    const Target& target_;
    const Sampler& sampler_;
    const Data* data_;
    Truth truth_;
    Film film_;
    std::vector<Index> traced_rows_;
    /// The steps that pay for one Stein discrepancy, and the step from which the next is due.
    double ksd_interval_;
    double ksd_due_ = 0;
};

}  // namespace steinlab
