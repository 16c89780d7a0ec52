#pragma once

#include "experiment.hpp"
#include "results.hpp"

namespace steinlab {

/// Scores a sampler's particles, along the run and at its end.
class Assessment {
public:
    explicit Assessment(const Experiment& experiment);

    void trace(TraceRow& row);
    /// Fills in the metrics, the predictions and the verdict.
    void conclude(Results& results) const;
    /// Fills in the particles and their summary.
    void keep_state(Results& results) const;

private:
    std::optional<Predictions> predict(std::span<const Index> rows, Detail detail) const;
    Matrix<double> scores() const;

    const Experiment& experiment_;
    const Target& target_;
    const Sampler& sampler_;
    const Data* data_;
    std::vector<Index> traced_rows_;
};

}  // namespace steinlab
