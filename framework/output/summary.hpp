#pragma once

#include "host/experiment.hpp"
#include "host/results.hpp"
#include "host/study.hpp"

#include <map>

namespace steinlab {

/// SHA-256 by path.
struct Checksums {
    std::map<std::string, std::string> inputs;
    std::map<std::string, std::string> plugins;

    /// Of the files that the experiment was made from. Take them before the steps, while the files are as they were
    /// read.
    static Checksums of(const Experiment& experiment);
};

/// `files` are the sizes of the run's other files.
std::string summary_json(const Experiment& experiment, const Results& results, const Checksums& checksums,
                         const std::map<std::string, std::size_t>& files, double total_seconds);

std::string study_summary_json(const Study& study, double total_seconds);

}  // namespace steinlab
