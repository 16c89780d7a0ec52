// The shipped recipes, against published results.
#include "support/program.hpp"

namespace steinlab::testing {

TEST_CASE("The gaussian recipe finds the target's moments") {
    Scratch scratch;
    const Json parameters = scratch.run(experiment("gaussian")).summary()["parameters"];
    // SVGD with 120 particles runs about 3% narrow.
    CHECK(parameters[0]["sd"].get<double>() == Approx(std::sqrt(0.5)).epsilon(0.05));
    CHECK(parameters[1]["sd"].get<double>() == Approx(1).epsilon(0.05));
    CHECK(parameters[0]["mean"].get<double>() == Approx(0).margin(0.01));
}

TEST_CASE("Iris is classified without error") {
    Scratch scratch;
    CHECK(scratch.run(experiment("iris")).metric("test_accuracy") == 1);
}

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

}  // namespace steinlab::testing
