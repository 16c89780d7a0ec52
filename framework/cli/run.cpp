// Running a recipe, or a sweep of them.
#include "commands.hpp"

#include "host/run.hpp"
#include "output/animation.hpp"
#include "output/report.hpp"
#include "output/run_folder.hpp"
#include "output/summary.hpp"
#include "output/tables.hpp"
#include "output/terminal.hpp"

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

std::filesystem::path folder_for(const Arguments& arguments) {
    catch_interruptions();
    if (!arguments.out.empty()) return arguments.out;
    return RunFolder::fresh_path(std::filesystem::path(arguments.operands[0]).stem());
}

void write_pictures(const Experiment& experiment, const Results& results, const std::string& recipe,
                    const RunFolder& folder) {
    std::optional<Scene> scene;
    if (!results.film.frames.empty()) scene.emplace(experiment.target(), results);
    if (experiment.output.report)
        folder.write("report.html", report_html(experiment, results, scene ? &*scene : nullptr, recipe));
    if (experiment.output.animation && scene) folder.write("animation.gif", animation_gif(*scene));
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
    folder.write("particles.csv", particles_csv(results));
    folder.write("trace.csv", trace_csv(results));
    if (!results.failure.empty()) {
        throw std::runtime_error(
            fmt::format("{} The last good state is in {}.", results.failure, folder.path().string()));
    }
    if (results.predictions) folder.write("predictions.csv", predictions_csv(*results.predictions, *experiment.data()));
    write_pictures(experiment, results, recipe, folder);
    folder.write("summary.json", summary_json(experiment, results, checksums, total.seconds()));
    return results;
}

ExitStatus run_one(const Setting& recipe, const Arguments& arguments, const Registry& registry,
                   const Stopwatch& total) {
    Experiment experiment(recipe, registry);
    const RunFolder folder(folder_for(arguments));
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
    return finished;
}

ExitStatus run_sweep(Sweep& sweep, const Arguments& arguments, const Registry& registry, const Stopwatch& total) {
    std::string title;
    std::string against;
    for (Index i = sweep.size() - 1; i >= 0; --i) {  // nothing runs unless every combination is valid
        const Experiment experiment(sweep.recipe(i), registry);
        title = experiment.title;
        against = experiment.output.against;
        sweep.pin_paths(experiment.assembly().inputs);
    }
    const RunFolder folder(folder_for(arguments));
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
    folder.write("report.html", sweep_report_html(title, sweep, rows, against, recipe));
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
    if (!arguments.out.empty()) RunFolder::require_unused(arguments.out);
    if (sweep.axes().empty()) return run_one(sweep.recipe(0), arguments, registry, total);
    return run_sweep(sweep, arguments, registry, total);
}

}  // namespace steinlab
