// What every plugin of a kind must do. A new plugin is covered without a change here, unless it has required options.
#include "support/lab.hpp"

#include "host/comparison.hpp"
#include "host/conformance/suite.hpp"
#include "host/gradient_check.hpp"
#include "host/recipe.hpp"

#include <steinlab/radial.hpp>
#include <steinlab/schedule.hpp>

namespace steinlab::testing {
namespace {

/// Settings for each plugin of the kind: those listed here, or else its name alone.
Words settings_for(const std::string& kind) {
    static const std::multimap<std::string, std::string> options{
        {"target/gaussian", "mean = [1, -2, 3], covariance = [[2, 0.5, 0], [0.5, 1, -0.3], [0, -0.3, 0.5]]"},
        {"target/gaussian", "sd = [0.01, 100]"},
        {"target/student_t", "nu = 9, mean = [1, 2], covariance = [[2, 1], [1, 3]]"},
        {"target/funnel", "dimension = 4, sd = 1"},
        {"target/mixture",
         "weights = [1, 3], means = [[-3, 0], [2, 1]], covariances = [[[1, 0.5], [0.5, 1]], [[2, 0], [0, 0.2]]]"},
        {"kernel/matern", "nu = 1.5"},
        {"kernel/matern", "nu = 2.5"},
        {"kernel/preconditioned", "metric = 'dense', kernel = 'imq'"},
        {"kernel/preconditioned", "metric = 'diagonal'"},
        {"kernel/sum", "kernels = ['rbf', 'linear', { type = 'imq', bandwidth = 2 }], weights = [1, 0.5, 2]"},
    };
    Words settings;
    for (const std::string& name : registry().names(kind)) {
        if (std::ranges::count(Words{"cartpole", "formula", "policy", "stan"}, name) > 0)
            continue;  // they have tests of their own
        const auto [first, last] = options.equal_range(fs::path(kind) / name);
        if (first == last) settings.push_back(name);
        for (auto entry = first; entry != last; ++entry)
            settings.push_back("{ type = '" + name + "', " + entry->second + " }");
    }
    return settings;
}

std::shared_ptr<Target> prepared_target(const std::string& setting) {
    auto target = make<Target>(setting);
    target->prepare(nullptr);
    return target;
}

std::shared_ptr<Kernel> prepared_kernel(const std::string& setting, View<const double> x) {
    auto kernel = make<Kernel>(setting);
    kernel->prepare(x.rows, x.cols, Random(1));
    return kernel;
}

/// Whether the mean of `term` is within five of its own standard errors of `expected`.
template <class Term>
bool averages(double expected, Index count, Term term) {
    double sum = 0;
    double squares = 0;
    for (Index i = 0; i < count; ++i) {
        const double gap = term(i) - expected;
        sum += gap;
        squares += gap * gap;
    }
    return std::abs(sum) <= 5 * std::sqrt(squares);
}

}  // namespace

TEST_CASE("The built-in plugins pass their kinds' conformance suites") {
    // Layers, data, inits and models mostly need options or files, and have tests of their own.
    for (const std::string kind :
         {"distribution", "environment", "kernel", "optimizer", "sampler", "schedule", "target", "writer"}) {
        for (const std::string& setting : settings_for(kind)) {
            for (const auto& [check, fault] :
                 check_conformance(registry(), kind, spelt_out(parse_value(setting, {})))) {
                INFO(setting << ": " << check);
                CHECK(fault.empty());
            }
        }
    }
}

TEST_CASE("Every target's score agrees with finite differences more closely than check asks") {
    const std::string setting = GENERATE(from_range(settings_for("target")));
    INFO(setting);
    const auto target = prepared_target(setting);
    CHECK(check_gradient(*target, normal_matrix(10, target->dimension(), Random(1)), Random(2)).error < 1e-6);
}

TEST_CASE("Every radial kernel whose slope is minus its value says so") {
    const std::string setting = GENERATE(from_range(settings_for("kernel")));
    INFO(setting);
    const auto kernel = std::dynamic_pointer_cast<RadialKernel>(make<Kernel>(setting));
    for (const double u : {0.01, 0.7, 9.0}) {
        if (!kernel) break;
        double f = 0;
        double slope = 0;
        kernel->profile({1, &u, 1, &f, &slope});
        CHECK(kernel->is_exponential() == (slope == -f));
    }
}

TEST_CASE("check says what is wrong with a plugin") {
    const Scratch scratch;
    const std::string whole = contents(test_plugins / "target-faulty.so");
    const auto [file, setting, message] = GENERATE(table<std::string, std::string, std::string>({
        {"target-faulty.so", "fault=gradient", "FAILED  its score agrees with finite differences"},
        {"target-faulty.so", "fault=throw", "it threw: The solver gave up."},
        {"target-faulty.so", "fault=memory", "FAILED  it is safe on several threads"},
        {"sampler-forgetful.so", "", "FAILED  it carries on from a saved state"},
        {"kernel-stale.so", "", "was built for SDK version"},
        {"libbridge.so", "", "is not a steinlab plugin"},
        {"cut.so", "", "is cut short"},
        {"renamed.so", "", "it must be called target-faulty.so"},
    }));
    scratch.write("cut.so", whole.substr(0, whole.size() / 2));
    scratch.write("renamed.so", whole);
    Words arguments{"check", exists(test_plugins / file) ? test_plugins / file : scratch.path / file};
    if (!setting.empty()) arguments.insert(arguments.end(), {"--set", setting});
    const Outcome outcome = scratch.steinlab(arguments);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out + outcome.error, Contains(message));
}

TEST_CASE("Every target's exact draws fit its score, its moments and its modes") {
    const std::string setting = GENERATE(from_range(settings_for("target")));
    INFO(setting);
    const auto target = prepared_target(setting);
    const Truth truth = target->truth();
    const auto x = exact_draws(truth, 40'000, target->dimension(), Random(1));
    const auto s = scores_of(*target, x);
    for (Index k = 0; k < x.cols; ++k) {
        CHECK(averages(0, x.rows, [&](Index i) { return s(i, k); }));
        CHECK(averages(-1, x.rows, [&](Index i) { return x(i, k) * s(i, k); }));
        CHECK(averages(truth.mean.at(k), x.rows, [&](Index i) { return x(i, k); }));
        CHECK(averages(1, x.rows, [&](Index i) { return std::pow((x(i, k) - truth.mean[k]) / truth.sd[k], 2); }));
    }
    for (std::size_t m = 0; m < truth.mode_weights.size(); ++m) {
        CHECK(averages(truth.mode_weights[m], x.rows, [&](Index i) {
            std::vector<double> shares(truth.mode_weights.size());
            truth.assign_mode(x.row(i), shares);
            return shares[m];
        }));
    }
}

TEST_CASE("Every kernel moves with the particles") {
    const std::string setting = GENERATE(from_range(settings_for("kernel")));
    INFO(setting);
    auto x = normal_matrix(300, 12, Random(1));
    const auto s = normal_matrix(300, 12, Random(2));
    const auto kernel = prepared_kernel(setting, x);
    const auto expected = forces_of(*kernel, {x, s});
    for (double& value : x.flat()) value += 1e8;
    CHECK(distance(forces_of(*kernel, {x, s}), expected) < 1e-5);
}

TEST_CASE("Every kernel brings particles to a correlated normal") {
    const std::string setting = GENERATE(from_range(settings_for("kernel")));
    INFO(setting);
    Scratch scratch;
    const auto run = scratch.run(experiment("gaussian"), {"sampler.kernel=" + setting, "output.animation=false"});
    CHECK(run.metric("mean_error") < 0.05);
    // A kernel for each coordinate sees the correlation only through the score.
    CHECK(run.metric("sd_error") < (setting == "per_coordinate" ? 0.35 : 0.1));
}

TEST_CASE("Every schedule stays in the unit interval and ends at 1") {
    const auto schedule = make<Schedule>(GENERATE(from_range(settings_for("schedule"))));
    for (Index step = 0; step < 100; ++step) {
        REQUIRE(schedule->at(step, 100) >= (step < 80 ? 0 : 1));
        REQUIRE(schedule->at(step, 100) <= 1);
    }
}

}  // namespace steinlab::testing
