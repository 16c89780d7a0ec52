#pragma once

#include "embedding.hpp"
#include "registry.hpp"
#include "setting.hpp"

#include <steinlab/figures.hpp>
#include <steinlab/predictions.hpp>

namespace steinlab {

/// The version of a run folder's layout, which summary.json records.
inline constexpr int run_format = 1;

/// A finished run or sweep, read back from its folder.
struct StoredRun {
    /// A folder without a readable summary.json is an InputError.
    explicit StoredRun(std::filesystem::path path);

    /// Whether it has a summary, with no failed run in it and all of the files that it lists.
    static bool is_finished(const std::filesystem::path& path);

    std::filesystem::path folder;
    /// How it is shown beside others.
    std::string label;
    Figures metrics;
    bool converged = false;
    double step_seconds = NAN;
    std::optional<Layout> layout;
    /// Empty unless it holds an embedding.
    std::string probe;
    /// The finished runs of a sweep, labelled by their swept values.
    std::vector<StoredRun> runs;

    Embedding embedding() const;
    /// The columns of trace.csv and "seconds". Empty if the run has recorded no times.
    std::map<std::string, std::vector<double>> trace() const;

private:
    bool is_whole_ = true;
    std::vector<double> trace_seconds_;
};

/// Predictions, with what is needed to show them.
struct Forecast {
    Predictions predictions;
    std::vector<std::string> classes;
    std::vector<std::string> row_names;
};

/// Predicts every row of `input` with the run's model and stored scaling. `recipe` is the run's own.
Forecast forecast(const StoredRun& run, Setting recipe, const std::filesystem::path& input, const Registry& registry);

}  // namespace steinlab
