#pragma once

#include "experiment.hpp"
#include "results.hpp"

namespace steinlab {

/// Told after each step how many are done and how many are expected. Returning false interrupts the run.
using Observer = std::function<bool(Index done, Index steps)>;

/// Takes the steps and scores the outcome. A step that throws ends the run, with the message in `failure`.
Results run(Experiment& experiment, const Observer& observer = {});

}  // namespace steinlab
