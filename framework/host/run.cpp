#include "run.hpp"

#include "assessment.hpp"
#include "stopwatch.hpp"

#include <fmt/core.h>

namespace steinlab {
namespace {

/// The first step, the last, and evenly spaced ones between: a hundred, if that costs little.
bool is_traced(Index done, Index steps) {
    const Index rows = std::clamp<Index>(steps / 20, 1, 100);
    return done == 1 || done * rows / steps != (done - 1) * rows / steps;
}

void take_steps(Algorithm& algorithm, Assessment& assessment, const Observer& observer, Results& results) {
    algorithm.set_up();
    assessment.watch(0);
    while (results.steps < algorithm.steps()) {
        TraceRow row{results.steps + 1, {}};
        const bool traced = is_traced(row.step, algorithm.steps());
        const Stopwatch stepping;
        algorithm.step(results.steps, traced ? &row.figures : nullptr);
        results.step_seconds += stepping.seconds();
        ++results.steps;
        assessment.watch(results.steps);
        if (traced) {
            assessment.trace(row);
            results.trace.push_back(std::move(row));
        }
        if (observer && !observer(results.steps, algorithm.steps())) {
            throw std::runtime_error(fmt::format("Interrupted after step {}.", results.steps));
        }
    }
}

}  // namespace

Results run(Experiment& experiment, const Observer& observer) {
    Results results;
    const auto assessment = Assessment::of(experiment);
    try {
        take_steps(experiment.algorithm(), *assessment, observer, results);
        assessment->conclude(results);
    } catch (const std::exception& error) {
        results.failure = error.what();
    }
    results.gradient_evaluations = experiment.algorithm().gradient_evaluations();
    assessment->keep_state(results);
    return results;
}

}  // namespace steinlab
