// The samplers that run chains, and the verdicts. "Right" is every mean within 0.15 sd and every sd within 15%.
#include "support/lab.hpp"

#include <steinlab/draws.hpp>

#include <fmt/ranges.h>

namespace steinlab::testing {
namespace {

const std::string no_pictures = "output={ report = false, animation = false, export_draws = false }";

Outcome sample(Scratch& scratch, const std::string& target, const Words& settings = {}, const Words& options = {}) {
    Words all{no_pictures};
    all.insert(all.end(), settings.begin(), settings.end());
    return scratch.attempt(scratch.write("r.toml", "target = " + target), all, options);
}

std::string formula(const std::string& model) {
    return fmt::format("{{ type = 'formula', model = '{}' }}", model);
}

bool is_right(const Json& summary, double mean, double sd) {
    return std::abs(summary["mean"].get<double>() - mean) <= 0.15 * sd &&
           std::abs(summary["sd"].get<double>() / sd - 1) <= 0.15;
}

}  // namespace

TEST_CASE("Without settings, the reference posteriors come out right and say so") {
    const fs::path all = shared_file("data/posteriordb");
    if (all.empty()) return;
    int runs = 0;
    int converged = 0;
    for (const auto& entry : fs::directory_iterator(all)) {
        const std::string name = entry.path().filename();
        const fs::path recipe = source_folder / "tests/posteriordb" / (name.substr(name.find('-') + 1) + ".toml");
        if (!exists(recipe)) continue;
        const Table reference = read_table(entry.path() / "reference.csv");
        for (const std::string seed : {"seed=1", "seed=2", "seed=3"}) {
            INFO(name << ' ' << seed);
            Scratch scratch;
            const auto run = scratch.attempt(
                recipe, {no_pictures, seed,
                         fmt::format("data={{ type = 'json', path = '{}/data.json' }}", entry.path().string())});
            for (Index i = 0; i < reference.cells.rows; ++i)
                CHECK(is_right(run.parameter(reference.text(i, 0)), reference.cells(i, 1), reference.cells(i, 2)));
            ++runs;
            converged += run.has_converged() ? 1 : 0;
        }
    }
    CHECK(runs == 96);
    CHECK(converged >= 87);
}

TEST_CASE("auto is right on normals of any size, scale and distance") {
    const auto [d, distance] = GENERATE(table<int, double>({{1, 0}, {2, 1e3}, {20, 0}, {80, 1e3}, {200, 0}}));
    std::vector<double> sds(d);
    for (int k = 0; k < d; ++k) sds[k] = std::pow(10, 6.0 * k / std::max(d - 1, 1) - 3);
    Scratch scratch;
    const auto run =
        sample(scratch, fmt::format("{{ type = 'gaussian', mean = {}, sd = [{}] }}", distance, fmt::join(sds, ", ")));
    CHECK(run.status == 0);
    CHECK(run.metric("mean_error") < 0.15);
    CHECK(run.metric("sd_error") < 0.15);
}

TEST_CASE("auto is right on the study's mixtures and banana") {
    Scratch scratch;
    const auto run = scratch.run(experiment(GENERATE("mixture_1d", "mixture_plain", "banana")), {"sampler=auto"});
    CHECK(run.metric("mean_error") < 0.15);
    CHECK(run.metric("sd_error") < 0.15);
    CHECK(run.summary()["metrics"].value("mode_error", 0.0) < 0.08);
}

TEST_CASE("auto finds two sharp modes, and owns up to what it cannot sample") {
    Scratch scratch;
    const auto signs = sample(scratch, formula("param m; 4 ~ normal(m ^ 2, 0.1)"));
    CHECK(is_right(signs.parameter("m"), 0, 2));
    const std::string model = GENERATE("param v; param x[9]; v ~ normal(0, 3); x ~ normal(0, exp(v / 2))",
                                       "param a; param b; 1 ~ normal(a + b, 1)", "param x; x ~ cauchy(0, 1)");
    INFO(model);
    const auto run = sample(scratch, formula(model));
    CHECK(run.status == 3);
    CHECK_FALSE(run.has_converged());
    CHECK(exists(run.folder / "draws.csv"));
}

TEST_CASE("nuts is right on a correlated normal and on eight schools, and reports a funnel's divergences") {
    Scratch scratch;
    const auto normal = sample(scratch, "{ type = 'gaussian', mean = [50, 0], covariance = [[100, 0.9], [0.9, 0.01]] }",
                               {"sampler=nuts", GENERATE("sampler.metric=dense", "sampler.metric=diagonal")});
    CHECK(normal.has_converged());
    CHECK(normal.metric("sd_error") < 0.1);
    CHECK(is_right(scratch.run(experiment("eight_schools"), {"sampler=nuts"}).parameter("tau"), 3.60,
                   3.20));  // posteriordb's values
    const auto funnel = sample(scratch, "'funnel'", {"sampler=nuts"});
    CHECK(funnel.status == 0);
    CHECK_FALSE(funnel.has_converged());
}

TEST_CASE("Plain SVGD is converged on normals in one and two dimensions, and says what to run in fifty") {
    Scratch scratch;
    const int d = GENERATE(1, 2, 50);
    const auto run = sample(scratch, fmt::format("{{ type = 'gaussian', dimension = {} }}", d), {"sampler=svgd"});
    CHECK(run.has_converged() == (d < 50));
    if (d == 50) CHECK_THAT(run.summary()["verdict"].dump(), Contains("collapsed") && Contains("auto"));
}

TEST_CASE("Chains give the same bytes on any number of threads, and from the resolved recipe") {
    Scratch scratch;
    const Words sampler{GENERATE("sampler=auto", "sampler={ type = 'nuts', warmup = 100, draws = 50 }")};
    const auto one = scratch.run(experiment("regression"), sampler, {"--threads", "1"});
    const auto three = scratch.run(one.folder / "recipe.toml", {}, {"--threads", "3"});
    for (const char* file : {"draws.csv", "particles.csv", "predictions.csv"})
        CHECK(contents(one.folder / file) == contents(three.folder / file));
}

TEST_CASE("A model needs no sampler: logistic regression gets chains, and a network is judged on its predictions") {
    Scratch scratch;
    CHECK(scratch.run(experiment("boston"), {"sampler=auto", "model=logistic_regression", "data.response=chas"})
              .metric("rhat") <= 1.01);
    const auto boston = scratch.run(experiment("boston"), {"sampler=auto"});
    CHECK_THAT(boston.summary()["verdict"].dump(),
               Contains("judged on its predictions") && Contains("SVGD on minibatches"));
    CHECK(scratch.run(experiment("hierarchical")).metric("test_coverage") > 0.85);
}

TEST_CASE("R-hat and the effective sample size have their known values") {
    // An autoregression with ρ = 0.6 has (1 − ρ)/(1 + ρ) = 1/4 of its draws effective, whatever monotone map is
    // applied.
    const Matrix<double> chains = normal_matrix(8, 5000, Random(1));
    for (Index c = 0; c < chains.rows; ++c) {
        for (Index t = 1; t < chains.cols; ++t) chains(c, t) = 0.6 * chains(c, t - 1) + 0.8 * chains(c, t);
    }
    const Mixing mixed = measure_mixing(chains);
    CHECK(mixed.ess_bulk == Approx(10'000).epsilon(0.08));
    CHECK(mixed.rhat < 1.002);
    CHECK(mixed.sd_error == Approx(std::sqrt(1.36 / 0.64 / 2 / 40'000)).epsilon(0.1));  // the squares have ρ²
    for (double& value : chains.flat()) value = std::exp(value);
    CHECK(measure_mixing(chains).ess_bulk == mixed.ess_bulk);

    // A chain that differs only in its spread is seen too.
    for (double& value : chains.row(0)) value = std::pow(value, 3);
    CHECK(measure_mixing(chains).rhat > 1.03);
}

}  // namespace steinlab::testing
