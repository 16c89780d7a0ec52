#include "commands.hpp"

#include "host/experiment.hpp"
#include "host/gradient_check.hpp"

#include <fmt/core.h>

namespace steinlab {

ExitStatus check_command(const Arguments& arguments, const Registry& registry) {
    const Sweep sweep = arguments.sweep();
    for (Index run = 1; run < sweep.size(); ++run) {
        const Experiment valid(sweep.recipe(run), registry);
    }
    const Experiment experiment(sweep.recipe(0), registry);
    if (sweep.size() > 1)
        fmt::print("All {} runs of the sweep are valid. What follows is about the first.\n", sweep.size());
    const Target& target = experiment.target();
    fmt::print("{} is valid: {} dimension{}", arguments.operands[0], target.dimension(),
               target.dimension() == 1 ? "" : "s");
    if (const Data* data = experiment.data()) {
        fmt::print(", {} training and {} test rows", data->training_rows.size(), data->test_rows.size());
    }
    fmt::print(".\n");
    if (!target.has_score() || !target.has_log_density()) {
        fmt::print("The target has no {}, so its gradient is not checked.\n",
                   target.has_score() ? "log density" : "score");
        return finished;
    }
    const View<const double> start = experiment.sampler().particles();
    const GradientCheck check =
        check_gradient(target, start.slice(0, std::min<Index>(start.rows, 3)), experiment.random());
    if (!check.fault.empty()) target.refuse("", "has a wrong gradient. " + check.fault);
    fmt::print("The gradient agrees with finite differences: the largest relative error in {} comparisons is {:.1e}.\n",
               check.comparisons, check.error);
    return finished;
}

}  // namespace steinlab
