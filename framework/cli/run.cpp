// Running a recipe, and carrying one on.
#include "execution.hpp"
#include "session.hpp"

#include "output/terminal.hpp"

#include <fmt/format.h>

namespace steinlab {
namespace {

ExitStatus run_one(const Setting& recipe, Session& session, const Registry& registry) {
    Experiment experiment(recipe, registry, session.team);
    if (session.is_extended) require_extendable(experiment);
    session.open(to_toml_document(resolved(experiment)), Checksums::of(experiment), 1, experiment.algorithm().steps());
    ProgressBar progress(!session.is_quiet);
    const Results results =
        run_into(experiment, session.path(), session.folder(), session.clock, [&](Index done, Index steps) {
            progress.show(static_cast<double>(done) / static_cast<double>(steps), "step", done, steps);
            return !session.anywhere(is_interrupted());
        });
    progress.clear();
    if (!session.is_leader()) return finished;
    if (!session.is_quiet)
        fmt::print("{}\nThe results are in {}\n",
                   results_table(experiment.title, results, experiment.target().is_identified()),
                   session.path().string());
    if (results.verdict.converged || !experiment.promises_convergence()) return finished;
    if (session.is_quiet) fmt::print(stderr, "Not converged. {}\n", printable(results.verdict.reasons[0]));
    return not_converged;
}

ExitStatus launch(Session& session, const Arguments& arguments, const Registry& registry) {
    Sweep sweep = session.job.sweep();
    if (sweep.first()) {
        session.open();
        const std::filesystem::path path = session.path() / "first";
        const Arguments plain{.quiet = arguments.quiet, .team = arguments.team};
        if (!session.anywhere(session.is_leader() && StoredRun::is_finished(path))) {
            const auto first = session.anywhere(session.is_leader() && exists(path / "resume.json"))
                                   ? std::make_unique<Session>(path, plain)
                                   : std::make_unique<Session>(Job(sweep.first()->recipe, {}), path, plain);
            first->job.is_first = true;
            const ExitStatus status = launch(*first, plain, registry);
            if (session.anywhere(status != finished)) return status;
            if (!session.is_quiet) fmt::print("\n");
        }
        sweep.finish_first(path);
    }
    return sweep.keys().empty() ? run_one(sweep.recipe(0), session, registry) : run_sweep(sweep, session, registry);
}

}  // namespace

ExitStatus run_command(const Arguments& arguments, const Registry& registry) {
    Session session(Job(arguments.operands[0], arguments.overrides), arguments.out, arguments);
    return launch(session, arguments, registry);
}

ExitStatus resume_command(const Arguments& arguments, const Registry& registry) {
    const std::filesystem::path folder = arguments.operands[0];
    if (arguments.overrides.empty() && StoredRun::is_finished(folder)) {
        if (!arguments.quiet && (arguments.team == nullptr || arguments.team->rank() == 0))
            fmt::print("{} has finished already.\n", folder.string());
        return finished;
    }
    Session session(folder, arguments);
    return launch(session, arguments, registry);
}

}  // namespace steinlab
