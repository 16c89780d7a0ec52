#include "commands.hpp"

#include "host/run.hpp"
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

Results run_with_progress(Experiment& experiment, bool quiet) {
    ProgressBar progress(!quiet);
    return run(experiment, [&](Index done, Index steps) {
        progress.show(done, steps);
        return !interrupted;
    });
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const Registry& registry) {
    const Stopwatch total;
    const Setting recipe = arguments.recipe();
    if (!arguments.out.empty()) RunFolder::require_unused(arguments.out);
    Experiment experiment(recipe, registry);
    const Checksums checksums(experiment);

    const std::string name = std::filesystem::path(arguments.operands[0]).stem();
    const RunFolder folder(arguments.out.empty() ? RunFolder::fresh_path(name) : std::filesystem::path(arguments.out));
    catch_interruptions();
    folder.write("recipe.toml", to_toml_document(resolved(experiment)));

    const Results results = run_with_progress(experiment, arguments.quiet);
    folder.write("particles.csv", particles_csv(results));
    folder.write("trace.csv", trace_csv(results));
    if (!results.failure.empty()) {
        throw std::runtime_error(
            fmt::format("{} The last good state is in {}.", results.failure, folder.path().string()));
    }
    if (results.predictions) folder.write("predictions.csv", predictions_csv(*results.predictions, *experiment.data()));
    folder.write("summary.json", summary_json(experiment, results, checksums, total.seconds()));

    if (!arguments.quiet) {
        fmt::print("{}\nThe results are in {}\n",
                   results_table(experiment.title, results, experiment.target().is_identified()),
                   folder.path().string());
    }
    return finished;
}

}  // namespace steinlab
