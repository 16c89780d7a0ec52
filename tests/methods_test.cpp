// The methods that the study cites, each against a result of its paper.
#include "support/lab.hpp"

#include "core/discrepancy.hpp"

#include <fmt/format.h>

namespace steinlab::testing {
namespace {

/// The largest error of the mean and covariance of newton.toml's target, whitened.
double whitened_error(View<const double> x) {
    double worst = 0;
    std::array<double, 5> moments{};
    for (Index i = 0; i < x.rows; ++i) {
        const double a = (x(i, 0) - 1 + x(i, 1) + 1) / std::sqrt(2) / 10;
        const double b = (x(i, 0) - 1 - x(i, 1) - 1) / std::sqrt(2) / 0.1;
        const std::array terms{a, b, a * a - 1, a * b, b * b - 1};
        for (std::size_t k = 0; k < terms.size(); ++k) moments.at(k) += terms.at(k) / static_cast<double>(x.rows);
    }
    for (const double moment : moments) worst = std::max(worst, std::abs(moment));
    return worst;
}

/// The first step with all of those within 10%, or one more than `most`.
Index steps_needed(const Words& settings, Index most) {
    const auto run = assemble(experiment("newton"), settings);
    Index step = 0;
    while (step <= most && !(whitened_error(run->sampler()->particles()) < 0.1)) run->sampler()->step(step++, nullptr);
    return step;
}

}  // namespace

TEST_CASE("svn needs at most a tenth of the steps of svgd at its best rate, on a condition number of 1e4") {
    const Index newton = steps_needed({"method=svn"}, 1000);
    CHECK(newton < 100);
    for (const char* optimizer : {"rmsprop", "adam", "adagrad", "sgd"}) {
        for (const double rate : {0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0}) {
            if (optimizer == std::string("sgd") && rate > 0.1) continue;  // it diverges
            INFO(optimizer << ' ' << rate);
            CHECK(steps_needed(
                      {"method=svgd", fmt::format("sampler.optimizer={{ type = '{}', rate = {} }}", optimizer, rate)},
                      10 * newton) > 10 * newton);
        }
    }
}

TEST_CASE("svn finds a Hessian from the score where the target has none") {
    Scratch scratch;
    const auto run =
        scratch.run(experiment("newton"), {"method=svn",
                                           "target={ type = 'formula', model = 'param x[2]; x ~ multi_normal([1, -1], "
                                           "[[50.005, 49.995], [49.995, 50.005]])' }"});
    CHECK(whitened_error(read_table(run.folder / "run-1/particles.csv").cells) < 0.1);
}

TEST_CASE("npv recovers an isotropic normal with one component, and two modes with several") {
    Scratch scratch;
    const auto one = scratch.run(scratch.write(
        "r.toml",
        "target = { type = 'gaussian', mean = [3, -2, 1], sd = 0.3 }\nsampler = { type = 'npv', components = 1 }"));
    CHECK(one.metric("mean_error") < 0.01);
    CHECK(one.metric("sd_error") < 0.01);
    const auto several =
        scratch.run("r.toml", {"target={ type = 'mixture', means = [[-3, 0], [3, 0]] }", "sampler.components=10"});
    CHECK(several.metric("mode_error") < 0.21);
    CHECK(several.parameter("x[1]")["sd"].get<double>() == Approx(std::sqrt(10)).epsilon(0.15));
}

TEST_CASE("slice gives the funnel's v a mean of 0 and an sd of 3") {
    Scratch scratch;
    const Json v = scratch.run(experiment("funnel_slice")).parameter("v");
    const double error = 3 / std::sqrt(v["ess_bulk"].get<double>());
    CHECK(error < 0.15);
    CHECK(v["mean"].get<double>() == Approx(0).margin(4 * error));
    CHECK(v["sd"].get<double>() == Approx(3).margin(4 * error / std::sqrt(2)));
}

TEST_CASE("sgld and svgd with noise sample a normal that plain svgd shrinks, and a step that is too long is noticed") {
    Scratch scratch;
    scratch.write("r.toml", "target = { type = 'gaussian', dimension = 20 }");
    for (const std::string sampler :
         {"{ type = 'sgld', chains = 20, rate = 0.05, decay = 0, draws = 200, thinning = 60 }",
          "{ type = 'svgd', noise = true, particles = 20, steps = 30000, draws = 200, optimizer = { type = 'sgd', rate "
          "= 0.5 } }"}) {
        INFO(sampler);
        const auto run = scratch.run("r.toml", {"sampler=" + sampler});
        CHECK(run.has_converged());
        CHECK(run.metric("sd_ratio") == Approx(1).margin(0.025));
    }
    const auto biased = scratch.run("r.toml", {"sampler={ type = 'sgld', rate = 1.5, decay = 0 }",
                                               "target={ type = 'formula', model = 'param x; x ~ normal(0, 1)' }"});
    CHECK_FALSE(biased.has_converged());
    CHECK_THAT(scratch.attempt("r.toml", {"sampler={ type = 'svgd', noise = true }"}).error,
               Contains("needs the optimizer \"sgd\""));
}

TEST_CASE("pbp is within two standard errors of its published scores") {
    if (shared_file("data/uci").empty()) return;
    const auto [name, rmse, log_likelihood] = GENERATE(table<std::string, double, double>(
        {{"boston", 3.01, -2.57}, {"concrete", 5.67, -3.16}, {"wine", 0.64, -0.97}, {"energy", 1.80, -2.04}}));
    INFO(name);
    Scratch scratch;
    const std::string stem = shared_file("data/uci") / name;
    const auto run = scratch.run(
        experiment("boston_methods"),
        {"method=pbp", "data.response=y", "data.path=" + stem + ".csv", "data.test_rows=" + stem + ".test-rows.txt"});
    const Json metrics = run.summary()["groups"][0]["metrics"];
    for (const auto& [metric, published] :
         {std::pair("test_rmse", rmse), std::pair("test_log_likelihood", log_likelihood)})
        CHECK(metrics[metric]["mean"].get<double>() ==
              Approx(published).margin(2 * metrics[metric]["error"].get<double>() + 0.005));  // and their rounding
}

TEST_CASE("The policy particles balance the pole") {
    Scratch scratch;
    const auto run = scratch.run(experiment("policy_gradient"), {"method=svpg", "sweep.seed=[1, 2]"});
    for (const double mean : run.column("results.csv", "mean_return")) CHECK(mean >= 195);
    CHECK(run.summary()["runs"][0]["converged"] == true);
}

TEST_CASE("The policy gradient of a stranger's environment is that of its expected return") {
    // Two pulls of a lever that pays 1 or 3. With logits 0 the return is 4, and its slope by the second logit is 1.
    Scratch scratch;
    scratch.write("start.csv", "a,b,c,d\n0,0,0,0\n");
    scratch.write("r.toml",
                  "target = { type = 'policy', environment = 'levers', hidden = 0, episodes = 20000, temperature = 2, "
                  "discount = 1 }\n"
                  "init = { type = 'file', path = 'start.csv' }\nsampler = { type = 'svgd', steps = 1, optimizer = { "
                  "type = 'sgd', rate = 1 } }");
    const auto moved = scratch.run("r.toml", {}, {"--plugins", test_plugins}).particles();
    CHECK(moved(0, 3) == Approx(0.5).margin(0.02));
    CHECK(moved(0, 2) == Approx(-0.5).margin(0.02));
}

TEST_CASE("The fit test rejects 5% of true samples, and nearly all that are shifted by half an sd") {
    const auto target = make<Target>("{ type = 'gaussian', sd = [0.01, 1, 100] }");
    target->prepare(nullptr);
    const auto kernel = make<Kernel>("{ type = 'imq', bandwidth = 1 }");
    const auto rejected = [&](int trials, Index size, double shift) {
        int count = 0;
        for (int trial = 0; trial < trials; ++trial) {
            const Matrix<double> x = normal_matrix(size, 3, Random(trial));
            for (Index i = 0; i < size; ++i)
                std::tie(x(i, 0), x(i, 2)) = std::pair(0.01 * x(i, 0), 100 * (x(i, 2) + shift));
            count +=
                test_fit(x, scores_of(*target, x), static_cast<RadialKernel&>(*kernel), Random(trial).stream("test"))
                            .p_value <= 0.05
                    ? 1
                    : 0;
        }
        return count;
    };
    CHECK(rejected(1000, 200, 0) == Approx(50).margin(20));
    CHECK(rejected(100, 500, 0.5) >= 99);
}

TEST_CASE("test-fit reads samples on the parameters' own scale") {
    Scratch scratch;
    scratch.write("r.toml", "target = { type = 'formula', model = 'param s > 0; s ~ gamma(3, 1)' }");
    for (const double shape : {3, 4}) {
        Random random(1);
        std::string samples = "other;s\n";
        for (int i = 0; i < 500; ++i) samples += fmt::format("0;{}\n", random.gamma(shape));
        const Outcome outcome = scratch.steinlab({"test-fit", "r.toml", scratch.write("s.csv", samples)});
        CHECK(outcome.status == 0);
        CHECK_THAT(outcome.out, Contains(shape == 3 ? "no evidence" : "do not fit"));
    }
    CHECK_THAT(scratch.steinlab({"test-fit", "r.toml", scratch.write("s.csv", "s\n1\n-2\n")}).error,
               Contains("s.csv:3"));
}

}  // namespace steinlab::testing
