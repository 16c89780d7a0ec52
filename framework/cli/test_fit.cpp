#include "commands.hpp"
#include "job.hpp"

#include "core/discrepancy.hpp"
#include "host/recipe.hpp"

#include <steinlab/statistics.hpp>

#include <fmt/format.h>

namespace steinlab {

ExitStatus test_fit_command(const Arguments& arguments, const Registry& registry) {
    constexpr Index fewest = 20;
    constexpr Index most = 20'000;
    const std::string& file = arguments.operands[1];
    // The samples are read as the start of a run that takes no step.
    Setting recipe = Job(arguments.operands[0], arguments.overrides).sweep().recipe(0);
    std::erase_if(std::get<Setting::Table>(recipe.value), [](const Entry& entry) { return entry.key == "trainer"; });
    override_setting(recipe, "sampler={ type = 'svgd', steps = 0 }");
    override_setting(recipe, fmt::format("init={{ type = 'file', path = {} }}", to_toml({file})));
    const Experiment experiment(recipe, registry);
    const Matrix<double> samples = thinned(experiment.sampler()->particles(), most);
    if (samples.rows < fewest)
        throw InputError(fmt::format("{} has {} samples, and the test needs at least {}.", file, samples.rows, fewest));

    Matrix<double> scores(samples.rows, samples.cols);
    evaluate(experiment.target(), {.points = samples, .score = scores});
    const auto [statistic, p_value] =
        all_finite(scores.flat()) ? test_fit(samples, scores, static_cast<RadialKernel&>(*experiment.output.ksd_kernel),
                                             experiment.random().stream("bootstrap"))
                                  : FitTest{HUGE_VAL, 0};
    fmt::print("samples    {}\nstatistic  {:.6g}\np_value    {:.4g}\n\n{}\n", samples.rows, statistic, p_value,
               p_value <= 0.05 ? "At the 5% level, the samples do not fit the target. The test takes them to be "
                                 "independent, so thin a chain first."
                               : "At the 5% level, there is no evidence that the samples do not come from the target.");
    return finished;
}

}  // namespace steinlab
