#pragma once

#include "experiment.hpp"
#include "results.hpp"

namespace steinlab {

/// Scores what an algorithm has found, along the run and at its end. This base scores predictions.
class Assessment {
public:
    /// The one that suits the experiment's sampler or trainer.
    static std::unique_ptr<Assessment> of(const Experiment& experiment);

    explicit Assessment(const Experiment& experiment);
    Assessment(const Assessment&) = delete;
    Assessment& operator=(const Assessment&) = delete;
    virtual ~Assessment() = default;

    /// Sees the state before the first step and after each one.
    virtual void watch(Index /*done*/) {}
    virtual void trace(TraceRow& row);
    /// Lists what `watch` and `trace` change.
    virtual void exchange(State& /*state*/) {}
    /// Fills in the metrics, the predictions and the verdict.
    virtual void conclude(Results& results);
    /// Fills in what is kept even of a run that has failed.
    virtual void keep_state(Results& /*results*/) const {}

protected:
    /// Nothing if there is no response. `rows` is not empty.
    virtual std::optional<Predictions> predict(std::span<const Index> rows, Detail detail) const = 0;

    void score(std::span<const Index> rows, const std::string& prefix, Detail detail, Figures& figures) const;

    const Experiment& experiment;
    std::vector<Index> traced_rows, traced_validation_rows;
};

std::unique_ptr<Assessment> assess_particles(const Experiment& experiment);

}  // namespace steinlab
