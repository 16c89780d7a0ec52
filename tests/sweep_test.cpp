#include "support/program.hpp"

namespace steinlab::testing {

TEST_CASE("A sweep runs every combination as a single run would, and its recipe repeats it from anywhere") {
    Scratch scratch;
    const auto sweep = scratch.run(experiment("iris"), {"sweep.sampler.steps=[10, 20]", "sweep.seed=[5, 6, 7]"});
    CHECK(sweep.column("results.csv", "sampler.steps") == std::vector<double>{10, 10, 10, 20, 20, 20});
    CHECK(sweep.column("results.csv", "seed") == std::vector<double>{5, 6, 7, 5, 6, 7});
    const auto single = scratch.run(experiment("iris"), {"sampler.steps=20", "seed=6"});
    CHECK(contents(sweep.folder / "run-5/particles.csv") == contents(single.folder / "particles.csv"));
    CHECK(sweep.column("results.csv", "test_log_likelihood")[4] == single.metric("test_log_likelihood"));
    CHECK_FALSE(exists(sweep.folder / "run-5/report.html"));
    CHECK(scratch.run(sweep.folder / "recipe.toml").column("results.csv", "ksd") == sweep.column("results.csv", "ksd"));
}

TEST_CASE("One invalid combination stops a sweep before it starts") {
    Scratch scratch;
    const auto sweep = scratch.attempt(experiment("gaussian"), {"sweep.sampler.kernel=['rbf', 'nothing']"});
    CHECK(sweep.status == 2);
    CHECK_THAT(sweep.error, Contains("\"nothing\" is not a known kernel"));
    CHECK_FALSE(exists(sweep.folder));
    CHECK_THAT(scratch.attempt(experiment("gaussian"), {"sweep.seed=3"}).error, Contains("must be a list"));
}

TEST_CASE("One failed run is recorded and does not stop a sweep") {
    Scratch scratch;
    const auto sweep =
        scratch.attempt(experiment("gaussian"), {"sampler.optimizer=sgd", "sweep.sampler.optimizer.rate=[1e100, 0.1]"});
    CHECK(sweep.status == 1);
    CHECK(sweep.summary()["runs"][0].contains("failure"));
    CHECK(exists(sweep.folder / "run-2/summary.json"));
}

TEST_CASE("A first recipe's folder becomes a key's value, unless --set has given one") {
    Scratch scratch;
    const std::string plain = "target = { type = 'banana' }\nsampler = { type = 'svgd', steps = 1 }\n";
    scratch.write("before.toml", plain);
    const auto recipe = scratch.write("r.toml", plain + "first = { recipe = 'before.toml', key = 'output.against' }");
    const auto run = scratch.run(recipe);
    CHECK(exists(run.folder / "first/summary.json"));
    CHECK_THAT(contents(run.folder / "recipe.toml"), Contains("against = \"" + (run.folder / "first").string()));
    CHECK_FALSE(exists(scratch.run(recipe, {"output={ against = 'mine' }"}).folder / "first"));
    CHECK_THAT(scratch.attempt(recipe, {"first.recipe=r.toml"}).error, Contains("cannot have a [first] of its own"));
}

}  // namespace steinlab::testing
