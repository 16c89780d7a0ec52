// Running a recipe, or a sweep of them.
#include "commands.hpp"

#include "host/run.hpp"
#include "output/animation.hpp"
#include "output/report.hpp"
#include "output/run_folder.hpp"
#include "output/summary.hpp"
#include "output/tables.hpp"
#include "output/terminal.hpp"

#include <steinlab/writer.hpp>

#include <fmt/core.h>

#include <atomic>
#include <csignal>

namespace steinlab {
namespace {

std::atomic<bool> interrupted = false;

/// The first signal ends the run after its present step, and a second one at once.
void catch_interruptions() {
    struct sigaction action {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

/// The run's folder, which is made only when there is something to write.
class Destination {
public:
    explicit Destination(const Arguments& arguments) : arguments_(arguments) {
        if (!arguments.out.empty()) RunFolder::require_unused(arguments.out);
    }

    const RunFolder& folder() {
        if (folder_) return *folder_;
        catch_interruptions();
        if (!arguments_.out.empty()) return folder_.emplace(arguments_.out);
        return folder_.emplace(RunFolder::fresh_path(std::filesystem::path(arguments_.operands[0]).stem()));
    }

private:
    const Arguments& arguments_;
    std::optional<RunFolder> folder_;
};

void write_pictures(const Experiment& experiment, const Results& results, const std::string& recipe,
                    const RunFolder& folder) {
    std::optional<Scene> scene;
    if (!results.film.frames.empty()) scene.emplace(experiment.target(), results);
    if (experiment.output.report)
        folder.write("report.html", report_html(experiment, results, scene ? &*scene : nullptr, recipe));
    if (experiment.output.animation && scene) folder.write("animation.gif", animation_gif(*scene));
}

void write_draws(const Experiment& experiment, const Results& results, const RunFolder& folder) {
    const Draws& draws = *experiment.sampler()->draws();
    folder.write("draws.csv", draws_csv(results, draws));
    if (!experiment.output.export_draws) return;
    for (const std::string& name : experiment.origin->names(Writer::kind)) {
        const auto writer = experiment.make<Writer>(name);
        folder.write(writer->file(), writer->encode(draws, results.draws, results.names));
    }
}

/// Runs the experiment and writes its files. If it fails, it writes the last good state and throws.
Results run_into(Experiment& experiment, const RunFolder& folder, const Stopwatch& total,
                 const std::function<void(Index, Index)>& show_progress) {
    const Checksums checksums(experiment);
    const std::string recipe = to_toml_document(resolved(experiment));
    folder.write("recipe.toml", recipe);
    Results results = run(experiment, [&](Index done, Index steps) {
        show_progress(done, steps);
        return !interrupted;
    });
    if (const Trainer* trainer = experiment.trainer()) {
        folder.write("model.safetensors", trainer->fitted().save(experiment.data()->layout));
    } else {
        folder.write("particles.csv", particles_csv(results));
    }
    folder.write("trace.csv", trace_csv(results));
    if (!results.failure.empty()) {
        throw std::runtime_error(
            fmt::format("{} The last good state is in {}.", results.failure, folder.path().string()));
    }
    if (results.draws.rows > 0) write_draws(experiment, results, folder);
    if (results.predictions) folder.write("predictions.csv", predictions_csv(*results.predictions, *experiment.data()));
    if (!results.probe.empty()) folder.write("embedding.csv", embedding_csv(results.information));
    write_pictures(experiment, results, recipe, folder);
    folder.write("summary.json", summary_json(experiment, results, checksums, total.seconds()));
    return results;
}

ExitStatus run_one(const Setting& recipe, Destination& destination, const Arguments& arguments,
                   const Registry& registry, const Stopwatch& total) {
    Experiment experiment(recipe, registry);
    const RunFolder& folder = destination.folder();
    ProgressBar progress(!arguments.quiet);
    const Results results = run_into(experiment, folder, total, [&](Index done, Index steps) {
        progress.show(static_cast<double>(done) / static_cast<double>(steps), "step", done, steps);
    });
    progress.clear();
    if (!arguments.quiet) {
        fmt::print("{}\nThe results are in {}\n",
                   results_table(experiment.title, results, experiment.target().is_identified()),
                   folder.path().string());
    }
    const bool is_promised = experiment.sampler() != nullptr && experiment.sampler()->promises_convergence();
    if (!is_promised || results.verdict.converged) return finished;
    if (arguments.quiet) fmt::print(stderr, "Not converged. {}\n", printable(results.verdict.reasons[0]));
    return not_converged;
}

/// Between the runs' task embeddings, if they all made one with the same probe.
std::optional<Distances> distances_in(const RunFolder& folder, const Sweep& sweep, std::span<const SweepRow> rows) {
    std::vector<Embedding> embeddings;
    for (Index i = 0; i < std::ssize(rows); ++i) {
        if (!exists(folder.path() / rows[i].folder / "embedding.csv")) return std::nullopt;
        Embedding& added = embeddings.emplace_back(StoredRun(folder.path() / rows[i].folder).embedding());
        added.label = sweep.label(i);
        if (added.probe != embeddings[0].probe || added.layers != embeddings[0].layers) return std::nullopt;
    }
    return Distances(embeddings, distance_names()[0]);
}

ExitStatus run_sweep(Sweep& sweep, Destination& destination, const Arguments& arguments, const Registry& registry,
                     const Stopwatch& total) {
    std::string title;
    std::string against;
    for (Index i = sweep.size() - 1; i >= 0; --i) {  // nothing runs unless every combination is valid
        const Experiment experiment(sweep.recipe(i), registry);
        title = experiment.title;
        against = experiment.output.against;
        sweep.pin_paths(experiment.assembly().inputs);
    }
    const RunFolder& folder = destination.folder();
    const std::string recipe = to_toml_document(sweep.whole(title));
    folder.write("recipe.toml", recipe);

    ProgressBar progress(!arguments.quiet);
    std::vector<SweepRow> rows;
    for (Index i = 0; i < sweep.size() && !interrupted; ++i) {
        SweepRow& row = rows.emplace_back();
        row.folder = fmt::format("run-{:0{}}", i + 1, std::to_string(sweep.size()).size());
        try {
            const Stopwatch own;
            Experiment experiment(sweep.recipe(i), registry);
            const Results results =
                run_into(experiment, RunFolder(folder.path() / row.folder), own, [&](Index done, Index steps) {
                    const double runs = static_cast<double>(i) + static_cast<double>(done) / static_cast<double>(steps);
                    progress.show(runs / static_cast<double>(sweep.size()), "run", i + 1, sweep.size());
                });
            row.metrics = results.metrics;
            row.metrics.emplace_back("step_seconds", results.step_seconds);
            row.converged = results.verdict.converged;
        } catch (const std::exception& error) {
            row.failure = error.what();
            progress.clear();
            fmt::print(stderr, "{}: {}\n", row.folder, printable(row.failure));
        }
    }
    progress.clear();
    folder.write("results.csv", text_csv(sweep_table(sweep, rows, 0)));
    if (interrupted) return failed;
    const auto distances = distances_in(folder, sweep, rows);
    if (distances) folder.write("distances.csv", distances_csv(*distances));
    folder.write("report.html",
                 sweep_report_html(title, sweep, rows, against, distances ? &*distances : nullptr, recipe));
    folder.write("summary.json", sweep_summary_json(title, sweep, rows, total.seconds()));
    if (!arguments.quiet) {
        fmt::print("{}\n\n{}\nThe results are in {}\n", printable(title), aligned(sweep_table(sweep, rows, 4)),
                   folder.path().string());
    }
    return std::ranges::all_of(rows, &std::string::empty, &SweepRow::failure) ? finished : failed;
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const Registry& registry) {
    const Stopwatch total;
    Sweep sweep = arguments.sweep();
    Destination destination(arguments);
    if (sweep.first()) {
        const Arguments inner{.operands = {sweep.first()->recipe.string()},
                              .out = destination.folder().path() / "first",
                              .quiet = arguments.quiet,
                              .is_first = true};
        if (const ExitStatus status = run_command(inner, registry); status != finished) return status;
        if (!arguments.quiet) fmt::print("\n");
        sweep.finish_first(inner.out);
    }
    if (sweep.axes().empty()) return run_one(sweep.recipe(0), destination, arguments, registry, total);
    return run_sweep(sweep, destination, arguments, registry, total);
}

}  // namespace steinlab
