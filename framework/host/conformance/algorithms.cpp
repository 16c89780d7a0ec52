#include "suite.hpp"

#include "../recipe.hpp"
#include "../run.hpp"

namespace steinlab {
namespace {

std::unique_ptr<Experiment> experiment_for(const Suite& suite) {
    const char* text = suite.kind == Sampler::kind
                           ? "target = { type = 'gaussian', mean = [1, -1], covariance = [[1, 0.5], [0.5, 1]] }"
                           : "data = 'sample'\nmodel = { type = 'network', layers = [{ type = 'linear', units = 8 }, "
                             "'relu', { type = 'linear', units = 1 }] }";
    Setting recipe = parse_recipe(text, {"check", std::filesystem::current_path()});
    recipe[suite.kind] = suite.setting;
    return std::make_unique<Experiment>(recipe, suite.registry);
}

/// Up to `last` steps, and then the particles or the weights.
Matrix<double> advance(const Experiment& experiment, Index first, Index last) {
    Algorithm& algorithm = experiment.algorithm();
    Figures trace;
    for (Index step = first; step < std::min(last, algorithm.steps()); ++step)
        algorithm.step(step, first > 0 ? &trace : nullptr);
    if (experiment.sampler() != nullptr) return Matrix<double>(experiment.sampler()->particles());
    const std::vector<float>& weights = experiment.trainer()->fitted().weights;
    Matrix<double> row(1, std::ssize(weights));
    std::ranges::copy(weights, row.data);
    return row;
}

}  // namespace

void check_algorithm(Suite& suite) {
    const auto fresh = [&] {
        auto experiment = experiment_for(suite);
        experiment->algorithm().set_up();
        return experiment;
    };
    const Index steps = std::min<Index>(fresh()->algorithm().steps(), 200);
    suite.check("it gives the same bits on any threads",
                [&] { expect_thread_safe([&] { return advance(*fresh(), 0, steps); }); });
    suite.check("it carries on from a saved state, and tracing does not change its course", [&] {
        const Matrix<double> expected = advance(*fresh(), 0, steps);
        expect(all_finite(expected.flat()), "its state is not finite.");
        const auto first = fresh();
        advance(*first, 0, steps / 3);
        State saving;
        first->algorithm().exchange(saving);
        const auto second = fresh();
        State restoring(saving.fields());
        second->algorithm().exchange(restoring);
        expect(std::ranges::equal(advance(*second, steps / 3, steps).flat(), expected.flat()),
               "it ends elsewhere. exchange must list everything that step changes.");
    });
}

}  // namespace steinlab
