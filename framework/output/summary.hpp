#pragma once

#include "host/experiment.hpp"
#include "host/results.hpp"
#include "host/sweep.hpp"

#include <map>

namespace steinlab {

/// SHA-256 by path.
struct Checksums {
    std::map<std::string, std::string> inputs;
    std::map<std::string, std::string> plugins;

    /// Of the files that the experiment was made from. Take them before the steps, while the files are as they were
    /// read.
    explicit Checksums(const Experiment& experiment);
};

std::string summary_json(const Experiment& experiment, const Results& results, const Checksums& checksums,
                         double total_seconds);

std::string sweep_summary_json(const std::string& title, const Sweep& sweep, const std::vector<SweepRow>& rows,
                               double total_seconds);

}  // namespace steinlab
