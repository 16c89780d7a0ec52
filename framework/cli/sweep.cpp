// Running a sweep. Its tables are made from the runs' folders, so they do not depend on who ran what, or when.
#include "execution.hpp"
#include "session.hpp"

#include "output/report.hpp"
#include "output/study_tables.hpp"
#include "output/terminal.hpp"

#include <steinlab/files.hpp>

#include <fmt/format.h>

#include <atomic>
#include <numeric>

namespace steinlab {
namespace {

std::string name_of(const Sweep& sweep, Index run) {
    return fmt::format("run-{:0{}}", run + 1, std::to_string(sweep.size()).size());
}

/// Each thread takes whole runs. A few that are left over take their turn at all threads instead.
template <class Task>
void for_each_run(Index count, const Task& task) {
    const Index threads = thread_count();
    const Index apart = 2 * (count % threads) > threads ? count : count - count % threads;
    std::atomic<Index> next = 0;
    std::mutex mutex;
    std::map<Index, std::exception_ptr> errors;
    parallel_for(std::min(threads, apart), [&](Index /*thread*/) {
        for (Index i = 0; (i = next++) < apart;) {
            try {
                task(i);
            } catch (...) {
                const std::lock_guard lock(mutex);
                errors[i] = std::current_exception();
                next = apart;
            }
        }
    });
    if (!errors.empty()) std::rethrow_exception(errors.begin()->second);
    for (Index i = apart; i < count; ++i) task(i);
}

/// What validating every run has shown.
struct Survey {
    std::string title, against;
    InputFiles inputs;
    Checksums checksums;
    Index steps = 0;
    std::vector<bool> promises;

    Survey(const Sweep& sweep, const Session& session, const Registry& registry) : promises(sweep.size()) {
        std::mutex mutex;
        for_each_run(sweep.size(), [&](Index run) {
            const Experiment experiment(sweep.recipe(run), registry);
            if (session.is_extended) require_extendable(experiment);
            if (sweep.selection()) require_metric(experiment, sweep.selection()->by);
            Checksums own = Checksums::of(experiment);
            const std::lock_guard lock(mutex);
            if (run == 0) std::tie(title, against) = std::tie(experiment.title, experiment.output.against);
            inputs.insert(experiment.assembly().inputs.begin(), experiment.assembly().inputs.end());
            checksums.inputs.merge(own.inputs);
            checksums.plugins.merge(own.plugins);
            steps = std::max(steps, experiment.algorithm().steps());
            promises[run] = experiment.promises_convergence();
        });
    }

    static void require_metric(const Experiment& experiment, const std::string& metric) {
        const Data* data = experiment.data();
        if (data == nullptr || data->validation_rows.empty())
            experiment.refuse("", "needs data.validation_fraction for sweep.select.");
        const std::size_t classes = data->layout.classes.size();
        if (metric.ends_with("rmse")  ? classes > 0
            : metric.ends_with("auc") ? classes != 2
                                      : metric.ends_with("accuracy") && classes == 0)
            experiment.refuse("", fmt::format("has a response without a {} for sweep.select.", metric));
    }
};

/// Shuffled, as neighbouring runs often differ in cost.
std::vector<Index> own_runs(const Sweep& sweep, const Team* team) {
    std::vector<Index> runs(sweep.size());
    std::iota(runs.begin(), runs.end(), 0);
    if (team == nullptr) return runs;
    Random().shuffle(runs);
    std::vector<Index> own;
    for (Index i = team->rank(); i < sweep.size(); i += team->size()) own.push_back(runs[i]);
    std::ranges::sort(own);
    return own;
}

void run_own_share(const Sweep& sweep, const Session& session, const Registry& registry) {
    std::vector<Index> runs = own_runs(sweep, session.team);
    std::erase_if(runs, [&](Index run) { return StoredRun::is_finished(session.path() / name_of(sweep, run)); });
    ProgressBar progress(!session.is_quiet);
    std::mutex terminal;
    std::atomic<Index> done = 0;
    for_each_run(std::ssize(runs), [&](Index i) {
        if (is_interrupted()) return;
        const std::string name = name_of(sweep, runs[i]);
        const Stopwatch clock;
        std::optional<RunFolder> folder;
        try {
            folder.emplace(session.path() / name, true).is_durable = false;
            folder->remove("failure.txt");
            Experiment experiment(sweep.recipe(runs[i]), registry);
            folder->write("recipe.toml", to_toml_document(resolved(experiment)));
            run_into(experiment, folder->path(), &*folder, clock, [&](Index step, Index steps) {
                if (const std::unique_lock lock(terminal, std::try_to_lock); lock && !session.is_quiet) {
                    const double share =
                        static_cast<double>(done) + static_cast<double>(step) / static_cast<double>(steps);
                    progress.show(share / static_cast<double>(runs.size()), "run", done + 1, std::ssize(runs));
                }
                return !is_interrupted();
            });
        } catch (const std::exception& error) {
            if (is_interrupted()) return;
            const std::lock_guard lock(terminal);
            progress.clear();
            fmt::print(stderr, "{}: {}\n", name, printable(error.what()));
            if (folder) folder->write("failure.txt", error.what());
        }
        ++done;
    });
}

Study read_study(const Sweep& sweep, const std::filesystem::path& path, const std::string& title) {
    Study study{title, sweep.keys(), std::vector<Trial>(sweep.size()), sweep.selection()};
    parallel_blocks(sweep.size(), 1e5, [&](Index begin, Index end) {
        for (Index run = begin; run < end; ++run) {
            Trial& trial = study.trials[run] = {name_of(sweep, run), path / name_of(sweep, run), sweep.settings(run)};
            if (exists(trial.folder / "summary.json")) {
                trial.take_results(StoredRun(trial.folder));
            } else {
                const Buffer<char> text =
                    exists(trial.folder / "failure.txt") ? read_bytes(trial.folder / "failure.txt") : Buffer<char>();
                trial.failure = text.empty() ? "It has not finished." : std::string(text.begin(), text.end());
            }
        }
    });
    study.select();
    return study;
}

/// Between the runs' task embeddings, if they all made one with the same probe.
std::optional<Distances> distances_in(const Study& study) {
    std::vector<Embedding> embeddings;
    for (const Trial& trial : study.trials) {
        if (!trial.failure.empty() || !exists(trial.folder / "embedding.csv")) return std::nullopt;
        Embedding& added = embeddings.emplace_back(StoredRun(trial.folder).embedding());
        added.label = study.label(trial);
        if (!added.is_comparable(embeddings[0])) return std::nullopt;
    }
    return Distances(embeddings, distance_names()[0]);
}

}  // namespace

void write_study(const Study& study, const std::string& against, const std::string& recipe, RunFolder& folder) {
    folder.write("results.csv", text_csv(runs_table(study, 0)));
    const TextTable means = means_table(study);
    folder.write("table.md", markdown(means));
    folder.write("table.tex", latex(means));
    const auto distances = distances_in(study);
    if (distances) folder.write("distances.csv", distances_csv(*distances));
    folder.write("report.html", study_report_html(study, against, distances ? &*distances : nullptr, recipe));
}

ExitStatus run_sweep(Sweep& sweep, Session& session, const Registry& registry) {
    registry.shelf().open();
    const Survey survey(sweep, session, registry);  // nothing runs unless every combination is valid
    sweep.pin_paths(survey.inputs);
    const std::string recipe = to_toml_document(sweep.whole(survey.title));
    session.open(recipe, survey.checksums, sweep.size(), survey.steps);
    run_own_share(sweep, session, registry);
    const bool was_interrupted = session.anywhere(is_interrupted());
    if (!session.is_leader()) return finished;

    const Study study = read_study(sweep, session.path(), survey.title);
    RunFolder& folder = *session.folder();
    if (was_interrupted) {
        folder.write("results.csv", text_csv(runs_table(study, 0)));
        throw std::runtime_error(fmt::format("Interrupted. To carry on: steinlab resume {}", folder.path().string()));
    }
    write_study(study, survey.against, recipe, folder);
    folder.write("summary.json", study_summary_json(study, session.clock.seconds()));
    if (!session.is_quiet) fmt::print("{}\nThe results are in {}\n", study_table(study), folder.path().string());
    ExitStatus status = finished;
    for (Index run = 0; run < sweep.size(); ++run) {
        if (!study.trials[run].failure.empty()) return failed;
        if (survey.promises[run] && !study.trials[run].converged) status = not_converged;
    }
    return status;
}

}  // namespace steinlab
