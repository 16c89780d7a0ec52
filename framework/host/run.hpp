#pragma once

#include "assessment.hpp"
#include "pacer.hpp"

namespace steinlab {

/// An experiment under way.
class Run {
public:
    /// Told after each step how many are done and how many are expected. Returning false interrupts the run.
    using Observer = std::function<bool(Index done, Index steps)>;

    /// `saved` is from `save`, on an equal experiment.
    explicit Run(Experiment& experiment, std::optional<State::Fields> saved = {});

    /// Takes the steps that are left. A step that throws ends them, and is noted as the run's failure.
    void take_steps(const Observer& observer = {});
    bool has_failed() const { return !results_.failure.empty(); }
    bool is_over() const { return is_stopped_ || results_.steps >= algorithm_.steps(); }

    /// Between steps: all that is needed to carry on.
    State::Fields save();

    /// Scores the outcome. Of a run that is not over it gives the last state and the trace alone.
    Results finish();

private:
    void take_step();
    void watch_validation(const TraceRow& row);
    void exchange(State& state);

    Experiment& experiment_;
    Algorithm& algorithm_;
    std::unique_ptr<Assessment> assessment_;
    Results results_;
    Pacer pacer_;

    /// For early stopping: the algorithm's state at the best validation score, encoded.
    std::vector<char> best_state_;
    double best_score_ = -HUGE_VAL;
    Index best_step_ = 0;
    bool is_stopped_ = false;
};

}  // namespace steinlab
