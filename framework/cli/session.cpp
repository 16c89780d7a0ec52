#include "session.hpp"

#include "host/sha256.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

namespace steinlab {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> interrupted = false;

void catch_interruptions() {
    struct sigaction action {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

const fs::path& resumable(const fs::path& folder) {
    if (exists(folder / "resume.json")) return folder;
    const fs::path parent = fs::weakly_canonical(absolute(folder)).parent_path();
    throw InputError(fmt::format("{} has no resume.json, so there is nothing to carry on. {}", folder.string(),
                                 exists(folder) && exists(parent / "resume.json")
                                     ? fmt::format("It is part of {}: resume that.", parent.string())
                                     : "Run the recipe anew."));
}

}  // namespace

bool is_interrupted() {
    return interrupted;
}

void require_extendable(const Experiment& experiment) {
    if (experiment.algorithm().is_extendable() && !experiment.stops_early()) return;
    experiment.algorithm().refuse("",
                                  "cannot be given more steps, as its course depends on their number: through a "
                                  "schedule, a decaying rate or early stopping.");
}

Session::Session(Job asked, fs::path out, const Arguments& arguments)
    : job(std::move(asked)), team(arguments.team), is_quiet(arguments.quiet || !is_leader()), path_(std::move(out)) {
    if (!path_.empty() && is_leader()) RunFolder::require_unused(path_);
}

Session::Session(const fs::path& folder, const Arguments& arguments)
    : job(resumable(folder)),
      team(arguments.team),
      is_quiet(arguments.quiet || !is_leader()),
      path_(folder),
      is_resumed_(true) {
    for (const std::string& assignment : arguments.overrides) {
        const std::string key = assignment.substr(0, assignment.find_first_of(" ="));
        const bool is_length = key == "sampler.steps" || key == "trainer.epochs";
        if (!is_length && !key.starts_with("output."))
            throw InputError(fmt::format(
                "--set {}: resume can change only sampler.steps, trainer.epochs and the keys of [output].", key));
        job.add_override(assignment);
        is_extended |= is_length;
        is_changed_ = true;
    }
    if (!is_leader()) return;
    folder_.emplace(path_, true);
    if (const fs::path recipe = path_ / "recipe.toml";
        job.checksums && exists(recipe) && sha256_of_path(recipe) != job.resolved_sha256)
        throw InputError(
            fmt::format("{} has been edited, which resume does not follow. Undo that, and use --set for more steps.",
                        recipe.string()));
}

void Session::make_folder() {
    catch_interruptions();
    if (folder_ || !is_leader()) return;
    if (path_.empty()) path_ = RunFolder::fresh_path(fs::path(job.source.name).stem());
    folder_.emplace(path_);
}

/// It also holds the others back until the leader has written what they need.
void Session::share_path() {
    if (team == nullptr) return;
    std::string text = path_;
    Index size = is_leader() ? std::ssize(text) : 0;
    team->sum({&size, 1});
    text.resize(size);
    team->share(std::array{Team::Part{std::as_writable_bytes(std::span(text)), 0}});
    path_ = text;
}

void Session::open() {
    make_folder();
    if (folder_ && !is_resumed_) folder_->write("resume.json", job.json());
    share_path();
}

void Session::open(const std::string& recipe, const Checksums& checksums, Index runs, Index steps) {
    job.require_unchanged(checksums);
    if (job.checksums && (runs != job.runs || (is_extended && steps < job.steps)))
        throw InputError(
            fmt::format("resume can only add steps to the runs that there are; the longest has {}.", job.steps));
    anywhere(false);  // every rank has read the old record
    make_folder();
    if (folder_) {
        // A summary marks a run as finished, and recipe.toml must never contradict the record.
        if (is_changed_) folder_->remove("summary.json");
        for (const auto& entry : fs::directory_iterator(path_)) {
            if (const std::string name = entry.path().filename(); is_extended && name.starts_with("run-"))
                folder_->remove(name + "/summary.json");
        }
        folder_->remove("recipe.toml");
        std::tie(job.checksums, job.resolved_sha256, job.runs, job.steps) =
            std::tuple(checksums, sha256(recipe), runs, steps);
        folder_->write("resume.json", job.json());
        folder_->write("recipe.toml", recipe);
    }
    share_path();
}

}  // namespace steinlab
