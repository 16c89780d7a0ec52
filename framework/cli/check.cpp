#include "commands.hpp"
#include "job.hpp"

#include "host/conformance/suite.hpp"
#include "host/experiment.hpp"
#include "host/gradient_check.hpp"
#include "host/recipe.hpp"
#include "output/terminal.hpp"

#include <steinlab/memory.hpp>

#include <fmt/format.h>

namespace steinlab {

namespace {

ExitStatus check_recipe(const Job& job, const Registry& registry) {
    const Sweep sweep = job.sweep();
    registry.shelf().open();
    if (const auto& first = sweep.first(); first) {
        Job inner(first->recipe, {});
        inner.is_first = true;
        const ExitStatus status = check_recipe(inner, registry);
        fmt::print("\nThat recipe runs first. The rest of {} can be checked once it has: add --set {}=ITS_FOLDER.\n",
                   job.source.name, first->key);
        return status;
    }
    for (Index run = 1; run < sweep.size(); ++run) {
        const Experiment valid(sweep.recipe(run), registry);
    }
    const Experiment experiment(sweep.recipe(0), registry);
    if (sweep.size() > 1)
        fmt::print("All {} runs of the sweep are valid. What follows is about the first.\n", sweep.size());
    if (const Trainer* trainer = experiment.trainer()) {
        const Network& network = trainer->fitted().network;
        TextTable layers{{"layer", "type", "output", "parameters"}};
        for (const Network::Node& node : network.nodes()) {
            layers.push_back({node.layer->name, node.layer->origin->type, shape_text(node.shape),
                              std::to_string(node.weights.size)});
        }
        fmt::print("{} is valid: {} steps on {} training rows of {}.\n\n{}", job.source.name, trainer->steps(),
                   experiment.data()->training_rows.size(), shape_text(network.shape_of(0)), aligned(layers));
        return finished;
    }
    const Target& target = experiment.target();
    fmt::print("{} is valid: {} dimension{}", job.source.name, target.dimension(), target.dimension() == 1 ? "" : "s");
    if (const Data* data = experiment.data(); data != nullptr && !data->training_rows.empty()) {
        fmt::print(", {} training and {} test rows", data->training_rows.size(), data->test_rows.size());
    }
    const Draws* draws = experiment.sampler()->draws();
    const auto numbers =
        static_cast<double>(experiment.sampler()->particles().size() + (draws != nullptr ? draws->points.size() : 0));
    fmt::print(". Besides any data, it needs about {:.0f} MB.\n", std::ceil(bytes_per_sampled_number * numbers / 1e6));
    if (!target.has_score() || !target.has_log_density()) {
        fmt::print("The target has no {}, so its gradient is not checked.\n",
                   target.has_score() ? "log density" : "score");
        return finished;
    }
    const View<const double> start = experiment.sampler()->particles();
    const GradientCheck check =
        check_gradient(target, start.slice(0, std::min<Index>(start.rows, 3)), experiment.random());
    if (!check.fault.empty()) target.refuse("", "has a wrong gradient. " + check.fault);
    fmt::print("The gradient agrees with finite differences: the largest relative error in {} comparisons is {:.1e}.\n",
               check.comparisons, check.error);
    return finished;
}

ExitStatus check_plugin(const Arguments& arguments, Registry registry) {
    const std::filesystem::path path = arguments.operands[0];
    const steinlab_descriptor& plugin = registry.adopt(path);
    Setting setting = spelt_out(
        {std::string(plugin.name), std::make_shared<Source>(Source{"check", std::filesystem::current_path()})});
    for (const std::string& assignment : arguments.overrides) override_setting(setting, assignment);
    std::vector<Finding> findings;
    try {
        findings = check_conformance(registry, plugin.kind, setting);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{} A plugin's options are given as --set OPTION=VALUE.", error.what()));
    }
    const std::string name = fmt::format("{}-{}.so", plugin.kind, plugin.name);
    findings.push_back({"its file's name gives its kind and name",
                        path.filename() == name ? "" : fmt::format("it must be called {}.", name)});
    for (const auto& [check, fault] : findings)
        fmt::print("{:<8}{}{}\n", fault.empty() ? "ok" : "FAILED", check, fault.empty() ? "" : ": " + printable(fault));
    const auto faults = std::ranges::count_if(findings, [](const Finding& finding) { return !finding.fault.empty(); });
    if (faults > 0) throw InputError(fmt::format("{} fails {} of {} checks.", path.string(), faults, findings.size()));
    return finished;
}

}  // namespace

ExitStatus check_command(const Arguments& arguments, const Registry& registry) {
    if (arguments.operands[0].ends_with(".so")) return check_plugin(arguments, registry);
    return check_recipe(Job(arguments.operands[0], arguments.overrides), registry);
}

}  // namespace steinlab
