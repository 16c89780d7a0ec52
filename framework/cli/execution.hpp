#pragma once

#include "host/run.hpp"
#include "host/stopwatch.hpp"
#include "output/run_folder.hpp"

namespace steinlab {

/// Runs the experiment in `path`, from its newest whole checkpoint if there is one, and writes its files. If it fails
/// or is interrupted, it writes the last good state and throws. A rank without a `folder` only helps with the steps.
Results run_into(Experiment& experiment, const std::filesystem::path& path, RunFolder* folder, const Stopwatch& clock,
                 const Run::Observer& observer);

}  // namespace steinlab
