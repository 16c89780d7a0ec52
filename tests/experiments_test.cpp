// The shipped recipes, against published results.
#include "support/program.hpp"

#include <numeric>

namespace steinlab::testing {

TEST_CASE("The gaussian recipe finds the target's moments") {
    Scratch scratch;
    const Json parameters = scratch.run(experiment("gaussian")).summary()["parameters"];
    // SVGD with 120 particles runs about 3% narrow.
    CHECK(parameters[0]["sd"].get<double>() == Approx(std::sqrt(0.5)).epsilon(0.05));
    CHECK(parameters[1]["sd"].get<double>() == Approx(1).epsilon(0.05));
    CHECK(parameters[0]["mean"].get<double>() == Approx(0).margin(0.01));
}

TEST_CASE("The 1-D mixture's right-hand mode gets two thirds of the particles") {
    Scratch scratch;
    const auto run = scratch.run(experiment("mixture_1d"));
    const auto right = std::ranges::count_if(run.column("particles.csv", "x[1]"), [](double x) { return x > 0; });
    CHECK(static_cast<double>(right) / 100 == Approx(0.66).margin(0.07));
    CHECK(run.metric("mode_share[2]") == Approx(0.66).margin(0.07));
}

TEST_CASE("Over ten seeds every schedule finds the three clusters' shares, and plain SVGD does not") {
    Scratch scratch;
    const auto mean = [](const Outcome& sweep, const std::string& name) {
        const std::vector<double> values = sweep.column("results.csv", name);
        return std::accumulate(values.begin(), values.end(), 0.0) / 10;
    };
    const std::string seeds = "sweep.seed=[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]";
    const auto plain = scratch.run(experiment("mixture_plain"), {seeds});
    CHECK(mean(plain, "mode_share[3]") < 0.08);
    for (const std::string schedule : {"linear", "tanh", "cyclical"}) {
        const auto annealed = scratch.run(experiment("mixture_annealed"), {seeds, "sampler.schedule=" + schedule});
        CHECK(mean(annealed, "mode_share[1]") == Approx(0.48).margin(0.12));
        CHECK(mean(annealed, "mode_share[2]") == Approx(0.28).margin(0.12));
        CHECK(mean(annealed, "mode_share[3]") == Approx(0.24).margin(0.12));
        CHECK(mean(annealed, "mode_error") < 0.12);
        CHECK(mean(annealed, "mmd") < mean(plain, "mmd"));
    }
}

TEST_CASE("Attraction alone collapses the particles, and repulsion alone scatters them") {
    Scratch scratch;
    CHECK(scratch.run(experiment("two_forces")).metric("sd_ratio") == Approx(1).margin(0.05));
    CHECK(scratch.run(experiment("two_forces"), {"sampler.repulsion=0"}).metric("sd_ratio") < 0.05);
    CHECK(scratch.run(experiment("two_forces"), {"sampler.attraction=0"}).metric("sd_ratio") > 3);
}

TEST_CASE("The banana is fitted, and the funnel is not called converged") {
    Scratch scratch;
    CHECK(scratch.run(experiment("banana")).metric("sd_error") < 0.05);
    CHECK(scratch.run(experiment("funnel")).summary()["verdict"]["converged"] == false);
}

TEST_CASE("The spread shrinks with the dimension as the original code's does") {
    Scratch scratch;
    const std::vector<double> ratios = scratch.run(experiment("collapse")).column("results.csv", "sd_ratio");
    CHECK(std::ranges::is_sorted(ratios, std::greater()));
    CHECK(ratios[3] == Approx(0.65).margin(0.02));  // 10 dimensions
    CHECK(ratios[5] == Approx(0.30).margin(0.02));  // 50
}

TEST_CASE("Iris is classified without error") {
    Scratch scratch;
    CHECK(scratch.run(experiment("iris")).metric("test_accuracy") == 1);
}

#ifndef __SANITIZE_ADDRESS__  // minutes there
TEST_CASE("Boston's twenty standard splits reach the paper's scores") {
    const fs::path uci = shared_file("data/uci");
    if (uci.empty()) return;
    Scratch scratch;
    double rmse = 0;
    double log_likelihood = 0;
    for (int split = 1; split <= 20; ++split) {
        const auto run =
            scratch.run(experiment("boston"), {"data.path=" + (uci / "boston.csv").string(), "data.response=y",
                                               "data.test_rows=" + (uci / "boston.test-rows.txt").string(),
                                               "data.split=" + std::to_string(split)});
        rmse += run.metric("test_rmse") / 20;
        log_likelihood += run.metric("test_log_likelihood") / 20;
    }
    CHECK(rmse <= 3.05);
    CHECK(log_likelihood >= -2.62);
}

TEST_CASE("Covertype reaches the paper's accuracy, with the same bytes on 1, 2 and 3 threads") {
    const fs::path table = shared_file("data/covertype/covertype.csv.gz");
    if (table.empty()) return;
    Scratch scratch;
    const std::string path = "data.path=" + table.string();
    const auto paper =
        scratch.run(experiment("covertype"), {path, "data.scale=minmax", "sampler.optimizer.decay=none"});
    CHECK(paper.metric("test_accuracy") >= 0.745);

    const auto shipped = scratch.run(experiment("covertype"), {path}, {"--threads", "1"});
    CHECK(shipped.summary()["data"]["training_rows"] == 464'810);
    CHECK(shipped.metric("test_accuracy") == Approx(0.755).margin(0.004));  // three standard errors on 116,202 rows
    for (const char* threads : {"2", "3"}) {
        const auto other = scratch.run(experiment("covertype"), {path}, {"--threads", threads});
        CHECK((contents(other.folder / "particles.csv") == contents(shipped.folder / "particles.csv")));
    }
}
#endif

}  // namespace steinlab::testing
