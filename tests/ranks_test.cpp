// Under mpirun.
#include "support/program.hpp"

#include <csignal>

namespace steinlab::testing {
namespace {

Words ranks(int count, const Words& arguments) {
    Words words{"env",
                "OMPI_ALLOW_RUN_AS_ROOT=1",
                "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                "ASAN_OPTIONS=detect_leaks=0",
                "mpirun",
                "--oversubscribe",
                "-n",
                std::to_string(count),
                program};
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

std::string large_recipe(const Scratch& scratch, const std::string& more) {
    return scratch.write(
        "r.toml",
        "target = { type = 'formula', model = 'param x[40]; sin(1:400) ~ student_t(3, sum(x), 1); x ~ normal(0, 1)' }\n"
        "[sampler]\ntype = 'svgd'\nparticles = 700\n" +
            more);
}

}  // namespace

TEST_CASE("One large run gives the same bytes on 1, 2, 3 and 4 ranks") {
    Scratch scratch;
    const std::string recipe = large_recipe(
        scratch, GENERATE("steps = 20", "steps = 5\nkernel = { type = 'preconditioned', kernel = 'imq' }"));
    const auto alone = scratch.run(recipe);
    for (const int count : {2, 3, 4}) {
        Outcome shared = scratch.execute(ranks(count, {recipe, "--out", std::to_string(count)}));
        REQUIRE(shared.status == 0);
        shared.folder = scratch.path / std::to_string(count);
        CHECK((contents(shared.folder / "particles.csv") == contents(alone.folder / "particles.csv")));
        CHECK(shared.summary()["metrics"] == alone.summary()["metrics"]);
        CHECK(shared.out.find("The results are in") == shared.out.rfind("The results are in"));
    }
}

TEST_CASE("Columns that go in strips give the same bytes on 1 and 3 ranks") {
    Scratch scratch;
    const std::string recipe = scratch.write("r.toml", R"(target = { type = "gaussian", dimension = 300 }
        sampler = { type = "svgd", particles = 600, steps = 4, kernel = "imq" })");
    REQUIRE(scratch.execute(ranks(3, {recipe, "--out", "shared"})).status == 0);
    CHECK((contents(scratch.path / "shared/particles.csv") == contents(scratch.run(recipe).folder / "particles.csv")));
}

TEST_CASE("A sweep is spread over the ranks, and a bad recipe is reported once") {
    Scratch scratch;
    const std::string sweep = "sweep.seed={ from = 1, to = 7 }";
    Outcome shared = scratch.execute(ranks(4, {experiment("gaussian"), "--set", sweep, "--out", "run"}));
    REQUIRE(shared.status == 0);
    shared.folder = scratch.path / "run";
    CHECK(shared.column("results.csv", "ksd") ==
          scratch.run(experiment("gaussian"), {sweep}).column("results.csv", "ksd"));

    const Outcome refused = scratch.execute(ranks(2, {experiment("gaussian"), "--set", "sampler.stepz=1"}));
    CHECK(refused.status == 2);
    CHECK_THAT(refused.error, Contains("stepz"));
    CHECK(refused.error.find("stepz") == refused.error.rfind("stepz"));
    CHECK(scratch.execute(ranks(2, {experiment("gaussian"), "--out", "run"})).status == 2);
}

TEST_CASE("A rank that dies ends the job, which then resumes") {
    Scratch scratch;
    const std::string recipe = large_recipe(scratch, "steps = 400\n[output]\ncheckpoint_seconds = 0");
    const pid_t job = scratch.start(ranks(2, {recipe, "--out", "run"}));
    REQUIRE(scratch.wait_for("run/checkpoint.bin"));
    std::istringstream children(
        contents("/proc/" + std::to_string(job) + "/task/" + std::to_string(job) + "/children"));
    pid_t victim = 0;
    REQUIRE(children >> victim >> victim);
    kill(victim, SIGKILL);
    CHECK(scratch.finish(job).status != 0);
    CHECK_FALSE(exists(scratch.path / "run/summary.json"));

    CHECK(scratch.execute(ranks(2, {"resume", "run"})).status == 0);
    CHECK((contents(scratch.path / "run/particles.csv") == contents(scratch.run(recipe).folder / "particles.csv")));
}

}  // namespace steinlab::testing
