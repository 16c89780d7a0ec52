#include "support/lab.hpp"

#include "host/run.hpp"

#include <fmt/ranges.h>

#include <csignal>

namespace steinlab::testing {
namespace {

std::string normal_recipe(const Scratch& scratch, int particles, int dimension, int steps) {
    return scratch.write("normal.toml", fmt::format("target = {{ type = 'gaussian', dimension = {} }}\n"
                                                    "sampler = {{ type = 'svgd', particles = {}, steps = {} }}\n",
                                                    dimension, particles, steps));
}

std::string particle_file(const Scratch& scratch, View<const double> particles) {
    std::string text;
    for (Index i = 0; i < particles.rows; ++i) text += fmt::format("{}\n", fmt::join(particles.row(i), ","));
    return fmt::format("init={{ type = 'file', path = '{}' }}", scratch.write("start.csv", text));
}

Matrix<double> difference(Matrix<double> a, View<const double> b) {
    for (Index e = 0; e < a.size(); ++e) a.data[e] -= b.data[e];
    return a;
}

}  // namespace

TEST_CASE("The program reproduces the original code's forces and steps") {
    Scratch scratch;
    for (const Json& oracle : Json::parse(contents(source_folder / "tests/oracles/svgd.json"))) {
        const auto start = matrix_of(oracle["particles"]);
        const auto recipe = scratch.write(
            "oracle.toml", fmt::format("target = {{ type = 'gaussian', mean = {}, covariance = {} }}\n"
                                       "sampler = {{ type = 'svgd', steps = 1, optimizer.rate = {} }}\n",
                                       oracle["mean"].dump(), oracle["covariance"].dump(), oracle["step_size"].dump()));
        const std::string init = particle_file(scratch, start);
        const auto force = [&](const std::string& other) {
            const Words settings{init, "sampler.optimizer={ type = 'sgd', rate = 1 }", "sampler." + other + "=0"};
            return difference(scratch.run(recipe, settings).particles(), start);
        };
        CHECK(distance(force("repulsion"), matrix_of(oracle["attraction"])) < 1e-9);
        CHECK(distance(force("attraction"), matrix_of(oracle["repulsion"])) < 1e-9);
        CHECK(distance(scratch.run(recipe, {init}).particles(), matrix_of(oracle["after_1_step"])) < 1e-9);
        CHECK(distance(scratch.run(recipe, {init, "sampler.steps=25"}).particles(),
                       matrix_of(oracle["after_25_steps"])) < 1e-9);

        // With a score of n at particle j alone, the attraction is column j of the kernel matrix.
        const auto expected = matrix_of(oracle["kernel_matrix"]);
        for (Index j = 0; j < start.rows; ++j) {
            Matrix<double> scores(start.rows, start.cols);
            scores(j, 0) = static_cast<double>(start.rows);
            const auto phi = forces_of(*make<Kernel>("rbf"), {start, scores, 1, 0});
            CHECK(distance(phi.columns(0, 1), expected.columns(j, j + 1)) < 1e-9);
        }
    }
}

TEST_CASE("One particle climbs to the mode") {
    Scratch scratch;
    const auto run = scratch.run(normal_recipe(scratch, 1, 2, 300),
                                 {"target.mean=[3, -2]", "sampler.optimizer={ type = 'sgd', rate = 0.2 }"});
    CHECK(distance(run.particles(), matrix_of({{3, -2}})) < 1e-9);
}

TEST_CASE("A parameter on the log scale counts its Jacobian") {
    Scratch scratch;
    const auto run =
        scratch.run(normal_recipe(scratch, 1, 1, 300),
                    {"target=gamma", "sampler.optimizer={ type = 'sgd', rate = 0.1 }"}, {"--plugins", test_plugins});
    CHECK(run.particles()(0, 0) == Approx(3));
}

TEST_CASE("Shifting the target and the particles by 1e8 shifts the run") {
    Scratch scratch;
    const int d = GENERATE(2, 9);
    const auto recipe = normal_recipe(scratch, 40, d, 50);
    const std::string optimizer = "sampler.optimizer={ type = 'sgd', rate = 0.5 }";
    auto start = normal_matrix(40, d, Random(1));
    auto near = scratch.run(recipe, {particle_file(scratch, start), optimizer}).particles();
    for (double& value : start.flat()) value += 1e8;
    for (double& value : near.flat()) value += 1e8;
    const auto far = scratch.run(recipe, {particle_file(scratch, start), optimizer, "target.mean=1e8"}).particles();
    CHECK(distance(near, far) < 1e-6);  // numbers near 1e8 are 1.5e-8 apart
}

TEST_CASE("A schedule that is always 1 gives the same bytes as none") {
    Scratch scratch;
    const auto recipe = normal_recipe(scratch, 50, 3, 100);
    CHECK(
        contents(scratch.run(recipe).folder / "particles.csv") ==
        contents(scratch.run(recipe, {"sampler.schedule=ones"}, {"--plugins", test_plugins}).folder / "particles.csv"));
}

TEST_CASE("37 steps and then 63 from the saved state equal 100 steps") {
    const auto recipe = experiment(GENERATE("gaussian", "boston"));
    const Words settings{"sampler.steps=100", "sampler.optimizer={ type = 'adam', rate = 0.01, decay = 'cosine' }"};
    const auto whole = assemble(recipe, settings);
    Run(*whole).take_steps();

    const auto first = assemble(recipe, settings);
    Run(*first).take_steps([](Index done, Index) { return done < 37; });
    State saved;
    first->sampler()->exchange(saved);
    const auto second = assemble(recipe, settings);
    State restored(saved.fields());
    second->sampler()->exchange(restored);
    for (Index step = 37; step < 100; ++step) second->sampler()->step(step, nullptr);

    CHECK(distance(second->sampler()->particles(), whole->sampler()->particles()) == 0);
    CHECK(second->sampler()->gradient_evaluations() == whole->sampler()->gradient_evaluations());
}

TEST_CASE("The particles have the same bytes on 1, 2 and 3 threads") {
    Scratch scratch;
    for (const std::string& recipe : {normal_recipe(scratch, 1000, 50, 30), experiment("boston")}) {
        const auto bytes = [&](const char* threads) {
            return contents(scratch.run(recipe, {}, {"--threads", threads}).folder / "particles.csv");
        };
        const std::string one = bytes("1");
        CHECK((bytes("2") == one));
        CHECK((bytes("3") == one));
    }
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("20,000 particles in 10 dimensions fit in 300 MB") {
    Scratch scratch;
    CHECK(scratch.run(normal_recipe(scratch, 20'000, 10, 2)).peak_kilobytes < 300'000);
}
#endif

TEST_CASE("The verdict passes a normal in two dimensions and fails one in fifty") {
    Scratch scratch;
    const Words decay{"sampler.optimizer.decay=cosine"};
    CHECK(scratch.run(normal_recipe(scratch, 100, 2, 1000), decay).summary()["verdict"]["converged"] == true);
    CHECK_THAT(scratch.run(normal_recipe(scratch, 100, 50, 1000), decay).out,
               Contains("Not converged") && Contains("too narrow"));
    CHECK_THAT(scratch.run(normal_recipe(scratch, 100, 2, 5), {"target.mean=5"}).out, Contains("not settled"));
}

TEST_CASE("An interrupted run keeps its particles and writes no summary") {
    const Scratch scratch;
    const pid_t child = scratch.start({program, normal_recipe(scratch, 100, 2, 1'000'000'000), "--out", "run"});
    REQUIRE(scratch.wait_for("run/recipe.toml"));
    kill(child, SIGINT);
    const Outcome outcome = scratch.finish(child);
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.error, Contains("Interrupted"));
    CHECK(read_table(scratch.path / "run/particles.csv").cells.rows == 100);
    CHECK_FALSE(exists(scratch.path / "run/summary.json"));
}

}  // namespace steinlab::testing
