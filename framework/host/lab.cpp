#include <steinlab/lab.hpp>

#include "recipe.hpp"
#include "run.hpp"

namespace steinlab {

Lab::Lab(const std::vector<std::filesystem::path>& folders) : registry_(std::make_shared<Registry>(folders)) {}

void Lab::add(const std::string& kind, const std::string& name, std::function<std::shared_ptr<Plugin>()> make) {
    registry_->add(kind, name, std::move(make));
}

Posterior Lab::run(const std::string& recipe) const {
    Experiment experiment(parse_recipe(recipe, {"recipe", std::filesystem::current_path(), true, recipe}), *registry_);
    Run run(experiment);
    run.take_steps();
    Results results = run.finish();
    if (!results.failure.empty()) throw std::runtime_error(results.failure);
    Posterior posterior{results.names, Matrix<double>(results.sample()), {}, {}, results.metrics, results.verdict};
    for (const ParameterSummary& parameter : results.parameters) {
        posterior.mean.push_back(parameter.mean);
        posterior.sd.push_back(parameter.sd);
    }
    return posterior;
}

}  // namespace steinlab
