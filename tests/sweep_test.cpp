#include "support/program.hpp"

#include "host/study.hpp"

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

TEST_CASE("Cases move keys together, have sweeps of their own, and give way to --set") {
    Scratch scratch;
    scratch.write("r.toml", R"(
target = { type = "gaussian", dimension = 1 }
[sweep]
seed = { from = 1, to = 5, by = 2 }
[sweep.cases.method]
"a|b_&" = { sampler = { type = "svgd", steps = 30 }, target.mean = 1 }
other = { sampler = { type = "svgd", steps = 20 }, target.mean = 2, sweep.seed = [3, 5] }
)");
    const auto sweep = scratch.run("r.toml", {"sampler.particles=12"});
    CHECK(sweep.column("results.csv", "seed") == std::vector<double>{1, 3, 5, 3, 5});
    CHECK_THAT(contents(sweep.folder / "run-4/recipe.toml"),
               Contains("steps = 20") && Contains("mean = [2]") && Contains("particles = 12"));
    CHECK(scratch.run(sweep.folder / "recipe.toml").column("results.csv", "ksd") == sweep.column("results.csv", "ksd"));
    CHECK(scratch.run("r.toml", {"method=other"}).summary()["runs"].size() == 2);
    CHECK_THAT(scratch.attempt("r.toml", {"method=othr"}).error, Contains("Did you mean \"other\"?"));

    const auto ksd = sweep.column("results.csv", "ksd");
    const Json second = sweep.summary()["groups"][1]["metrics"]["ksd"];
    CHECK(second["mean"].get<double>() == Approx((ksd[3] + ksd[4]) / 2));
    CHECK(second["error"].get<double>() == Approx(std::abs(ksd[3] - ksd[4]) / 2));
    CHECK_THAT(contents(sweep.folder / "table.md"), Contains("| a\\|b\\_\\& |"));
    CHECK_THAT(contents(sweep.folder / "table.tex"), Contains("b\\_\\& &") && Contains("$\\pm$"));

    // compare pairs the runs by their seeds, whatever their order.
    const Outcome compared = scratch.steinlab({"compare", sweep.folder / "run-2", sweep.folder / "run-3",
                                               sweep.folder / "run-5", sweep.folder / "run-4", "--out", "c"});
    CHECK_THAT(compared.out, Catch::Matchers::StartsWith("run,seed,target.mean,sampler.steps,ksd"));
    CHECK(exists(scratch.path / "c/report.html"));
}

TEST_CASE("Paired differences match methods on their repeats") {
    Study study{"", {"method", "seed"}};
    for (const auto& [method, seed, value] :
         {std::tuple("a", "1", 10.0), {"a", "2", 20.0}, {"a", "3", 90.0}, {"b", "2", 23.0}, {"b", "1", 11.0}})
        study.trials.push_back({"", "", {method, seed}, "", true, {{"score", value}}});
    CHECK(study.pairings().at(0).differences("score") == std::vector<double>{3, 1});
}

TEST_CASE("select picks on the validation rows for each split, and never on the test rows") {
    Scratch scratch;
    const Words sweep{"sampler.steps=100", "sweep.sampler.optimizer.rate=[1e-6, 1e-2, 1e-4]", "sweep.data.split=[1, 2]",
                      "sweep.select.over=sampler.optimizer.rate"};
    CHECK_THAT(scratch.attempt(experiment("boston"), sweep).error, Contains("needs data.validation_fraction"));
    Words settings = sweep;
    settings.emplace_back("data.validation_fraction=0.2");
    const auto run = scratch.run(experiment("boston"), settings);
    CHECK(run.column("results.csv", "selected") == std::vector<double>{0, 0, 1, 1, 0, 0});
    CHECK(run.summary()["groups"].size() == 1);
    settings.emplace_back("sweep.select.by=test_rmse");
    CHECK(scratch.attempt(experiment("boston"), settings).status == 2);
}

TEST_CASE("Early stopping keeps the state that was best on the validation rows") {
    Scratch scratch;
    // With these settings the weights shrink to nothing in the end.
    const Words settings{"data.validation_fraction=0.2", "sampler.optimizer.rate=0.01", "sampler.steps=6000",
                         "sampler.particles=10"};
    const auto run = scratch.run(experiment("boston"), settings);
    CHECK(run.summary()["steps"] < 6000);
    CHECK(run.summary()["data"]["training_rows"] == 364);
    CHECK(run.metric("validation_log_likelihood") ==
          std::ranges::max(run.column("trace.csv", "validation_log_likelihood")));
    CHECK(run.metric("test_rmse") < 5);
}

TEST_CASE("An override reaches into a swept key that holds dots") {
    Scratch scratch;
    scratch.write("r.toml", "target = 'banana'\nsampler = 'svgd'\nsweep.'sampler.steps' = { from = 1, to = 5 }");
    CHECK(scratch.run("r.toml", {"sweep.sampler.steps.to=2"}).summary()["runs"].size() == 2);
}

TEST_CASE("A sweep past the limit is refused") {
    Scratch scratch;
    for (const std::string setting :
         {"sweep.seed={ from = 1, to = 1e12 }",
          "sweep={ seed = { from = 1, to = 99999 }, sampler.steps = { from = 1, to = 99999 } }"})
        CHECK_THAT(scratch.attempt(experiment("gaussian"), {setting}).error, Contains("past the limit of 100000 runs"));
}

}  // namespace steinlab::testing
