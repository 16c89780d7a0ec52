#pragma once

#include "host/sweep.hpp"
#include "output/summary.hpp"

namespace steinlab {

/// What was asked for, in the words in which it was asked. resume.json holds it, so that it can be carried on.
struct Job {
    /// From the command line.
    Job(const std::filesystem::path& recipe_file, const std::vector<std::string>& assignments);
    /// From a run's folder.
    explicit Job(const std::filesystem::path& folder);

    std::string json() const;
    /// As `--set` in the current folder.
    void add_override(const std::string& assignment);
    /// The recipe with the overrides applied.
    Sweep sweep() const;

    /// An InputError if any of these files differs from what the job began with.
    void require_unchanged(const Checksums& now) const;

    /// Of the steinlab that last worked on it.
    std::string version = STEINLAB_VERSION;
    Source source;
    /// Each `--set`, and the folder in which it was typed.
    std::vector<std::pair<std::string, std::string>> overrides;
    /// Whether the recipe is another one's `[first]`.
    bool is_first = false;

    // Once the recipe has been validated:
    std::optional<Checksums> checksums;
    std::string resolved_sha256;
    Index runs = 0;
    /// The most of any run.
    Index steps = 0;
};

}  // namespace steinlab
