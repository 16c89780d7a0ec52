// What the commands that run recipes have in common: signals, ranks, and the folder.
#pragma once

#include "commands.hpp"
#include "host/stopwatch.hpp"
#include "job.hpp"
#include "output/run_folder.hpp"

namespace steinlab {

/// Whether SIGINT or SIGTERM has come since a session opened its folder. A second one ends the process at once.
bool is_interrupted();

/// One job on its way into its folder.
class Session {
public:
    /// A new job, for `out` or, if that is empty, for a new folder under runs/.
    Session(Job asked, std::filesystem::path out, const Arguments& arguments);
    /// One that has been begun in `folder`.
    Session(const std::filesystem::path& folder, const Arguments& arguments);

    bool is_leader() const { return team == nullptr || team->rank() == 0; }
    bool anywhere(bool flag) const { return steinlab::anywhere(team, flag); }

    /// Makes the folder and records the job. A job that is carried on keeps its record.
    void open();
    /// The same once the recipe is valid. A job that is carried on must fit its record.
    void open(const std::string& recipe, const Checksums& checksums, Index runs, Index steps);

    /// Once it is open. Only the leader has a folder to write to.
    const std::filesystem::path& path() const { return path_; }
    RunFolder* folder() { return folder_ ? &*folder_ : nullptr; }

    Job job;
    const Team* team;
    /// Whether this process prints nothing but errors.
    bool is_quiet;
    /// Whether `resume` has been given a new length.
    bool is_extended = false;
    Stopwatch clock;

private:
    void make_folder();
    void share_path();

    std::filesystem::path path_;
    std::optional<RunFolder> folder_;
    bool is_resumed_ = false;
    bool is_changed_ = false;
};

/// Refuses an experiment that `resume` cannot give more steps.
void require_extendable(const Experiment& experiment);

/// Its tables and its report. `against` is the metric for the charts' horizontal axes, or empty.
void write_study(const Study& study, const std::string& against, const std::string& recipe, RunFolder& folder);

ExitStatus run_sweep(Sweep& sweep, Session& session, const Registry& registry);

}  // namespace steinlab
