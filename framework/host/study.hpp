// Several runs, seen together: those of a sweep, or those that `compare` is given.
#pragma once

#include "stored_run.hpp"

namespace steinlab {

/// Of runs that differ only in the keys `over`, the one that is best `by` a validation score counts.
struct Selection {
    std::vector<std::string> over;
    std::string by = "validation_log_likelihood";
};

/// Runs that differ only in such keys are repeats of one experiment.
bool is_repeat(const std::string& key);

/// A value as a label: text without quotes, anything else as TOML.
std::string label_of(const Setting& value);

struct Trial {
    std::string name;
    std::filesystem::path folder;
    /// By key of the study.
    std::vector<std::string> settings{};
    /// Empty if it finished.
    std::string failure{};
    bool converged = false;
    Figures metrics{};
    bool is_selected = true;

    void take_results(const StoredRun& run);
};

/// A mean and its standard error, which is NaN for a single value.
struct Average {
    double mean = NAN;
    double error = NAN;

    explicit Average(std::span<const double> values);
};

/// The repeats of one experiment.
struct Group {
    /// By key, with the repeats and whatever was selected over left empty.
    std::vector<std::string> settings;
    /// Those that finished and were selected.
    std::vector<const Trial*> trials{};

    Average average(const std::string& metric) const;
};

struct Study {
    std::string title;
    std::vector<std::string> keys{};
    std::vector<Trial> trials{};
    std::optional<Selection> selection{};

    /// With the keys in which their recipes differ.
    static Study of(std::span<const StoredRun> runs);

    /// Marks the trials that `selection` picks.
    void select();

    /// `classes=[1, 2] seed=1`
    std::string label(const Trial& trial) const;
    /// In the order in which they first appear.
    std::vector<std::string> metrics() const;
    /// The few that a table of means shows.
    std::vector<std::string> main_metrics() const;
    /// The places of the keys that tell groups apart.
    std::vector<std::size_t> grouping_keys() const;
    std::vector<Group> groups() const;

    /// One method against the first, on the repeats that both have.
    struct Pairing {
        Group method, baseline;
        std::vector<double> differences(const std::string& metric) const;
    };
    /// The trials of a pairing's two groups are in step.
    std::vector<Pairing> pairings() const;
    /// The place of the key that tells methods apart, if there is one.
    std::optional<std::size_t> method_key() const;
};

}  // namespace steinlab
