// Targets, kernels, schedules and discrepancies against closed forms.
#include "support/lab.hpp"

#include "core/discrepancy.hpp"

#include <steinlab/schedule.hpp>

namespace steinlab::testing {

TEST_CASE("Schedules follow their formulas over the annealed part of the run") {
    CHECK(make<Schedule>("linear")->at(40, 100) == Approx(0.5));
    CHECK(make<Schedule>("{ type = 'linear', fraction = 0.5 }")->at(40, 100) == Approx(0.8));
    CHECK(make<Schedule>("tanh")->at(60, 100) == Approx(0.684536));  // tanh(0.975^7)
    CHECK(make<Schedule>("cyclical")->at(40, 100) == Approx(0.25));
}

TEST_CASE("A mixture's score is right a hundred standard deviations from every mode") {
    const auto mixture = make<Target>("{ type = 'mixture', weights = [1, 2], means = [[-2], [2]] }");
    mixture->prepare(nullptr);
    CHECK(distance(scores_of(*mixture, matrix_of({{102}, {-102}, {0}})), matrix_of({{-100}, {100}, {2.0 / 3}})) <
          1e-12);
}

TEST_CASE("The study's five components make three modes") {
    const std::vector<double> weights = assemble(experiment("mixture_plain"))->target().truth().mode_weights;
    CHECK_THAT(weights, Catch::Matchers::Approx(std::vector{0.479, 0.2801, 0.2409}));
}

TEST_CASE("The squared Stein discrepancy of the point 1 under a standard normal is 2") {
    Scratch scratch;
    const auto run =
        scratch.run(experiment("gaussian"), {"target={ type = 'gaussian', dimension = 1 }", "sampler.particles=1",
                                             "sampler.steps=0", "init={ type = 'gaussian', mean = 1, sd = 0 }"});
    CHECK(std::pow(run.metric("ksd"), 2) == Approx(2));
}

TEST_CASE("The tiled discrepancies equal their double sums") {
    const auto x = normal_matrix(203, 5, Random(1));
    const auto s = normal_matrix(203, 5, Random(2));
    constexpr double h = 1.7;
    double stein = 0;
    double mean = 0;
    const auto weight = [](Index i) { return i < 50 ? 1.0 / 50 : -1.0 / 153; };
    for (Index i = 0; i < x.rows; ++i) {
        for (Index j = 0; j < x.rows; ++j) {
            double r2 = 0, aligned = 0, crossed = 0;
            for (Index k = 0; k < 5; ++k) {
                r2 += std::pow(x(i, k) - x(j, k), 2);
                aligned += s(i, k) * s(j, k);
                crossed += (s(j, k) - s(i, k)) * (x(i, k) - x(j, k));
            }
            const double base = 1 + r2 / h;
            stein += aligned * std::pow(base, -0.5) - (crossed - 5) * std::pow(base, -1.5) / h -
                     3 * r2 * std::pow(base, -2.5) / (h * h);
            mean += weight(i) * weight(j) * std::pow(base, -0.5);
        }
    }
    const auto imq = make<RadialKernel>("imq");
    CHECK(stein_discrepancy(x, s, *imq, h) == Approx(std::sqrt(stein) / 203).epsilon(1e-10));
    CHECK(mean_discrepancy(x.slice(0, 50), x.slice(50, 203), *imq, h) == Approx(std::sqrt(mean)).epsilon(1e-10));
}

TEST_CASE("The Stein discrepancy falls along the trace, which ends with the summary's value") {
    Scratch scratch;
    const auto run = scratch.run(experiment("gaussian"));
    const std::vector<double> trace = run.column("trace.csv", "ksd");
    CHECK(trace.back() == run.metric("ksd"));
    CHECK(trace.front() > 50 * trace.back());
}

TEST_CASE("Random features tend to the RBF kernel") {
    const auto x = normal_matrix(20, 3, Random(1));
    const auto s = normal_matrix(20, 3, Random(2));
    const auto features = make<Kernel>("{ type = 'random_features', features = 40000 }");
    features->prepare(20, 3, Random(3));
    // A kernel value has an sd of 1/√(2 · 40000) = 0.0035, and the forces average twenty of them.
    CHECK(distance(forces_of(*features, {x, s}), forces_of(*make<Kernel>("rbf"), {x, s})) < 0.005);
}

TEST_CASE("The linear kernel keeps the spread in 50 dimensions") {
    Scratch scratch;
    CHECK(scratch.run(experiment("collapse"), {"target.dimension=50", "sampler.kernel=linear"}).metric("sd_error") <
          0.02);
}

TEST_CASE("Preconditioning makes plain steps work on scales from 0.001 to 1000") {
    Scratch scratch;
    const auto run = scratch.run(
        experiment("gaussian"),
        {"target.covariance=[[1e-6, 0.9], [0.9, 1e6]]", "sampler.kernel=preconditioned",
         "init={ type = 'gaussian', sd = [0.003, 300] }", "sampler.optimizer={ type = 'sgd', rate = 0.5 }"});
    CHECK(run.metric("sd_error") < 0.06);
}

}  // namespace steinlab::testing
