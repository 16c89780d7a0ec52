#include "support/browser.hpp"
#include "support/networks.hpp"

#include "host/embedding.hpp"
#include "host/run.hpp"

#include <fmt/format.h>

namespace steinlab::testing {
namespace {

const std::string brief = "trainer={ type = 'variational', epochs = 60, batch_size = 45 }";

/// One frozen linear filter on a table, as a recipe for the fisher trainer.
std::string one_filter(const Scratch& scratch, const std::string& table, std::vector<float> weight) {
    scratch.write("t.csv", table);
    scratch.write("w.safetensors", Safetensors{{{"linear1.weight", {{1, std::ssize(weight)}, weight}}}, {}}.bytes());
    return scratch.write("r.toml", R"(
data = { type = "table", path = "t.csv", response = "y", scale = "none" }
model = { type = "network", layers = [{ type = "linear", units = 1, bias = false }], weights = "w.safetensors" }
trainer = { type = "fisher", classifier = "none" })");
}

}  // namespace

TEST_CASE("On a quadratic loss the precision settles at 1/λ² + F/(2β)") {
    Scratch scratch;
    // The weights fit exactly, and F, the mean squared input, is (4 + 1 + 0 + 9)/4.
    const auto run =
        scratch.run(one_filter(scratch, "a,b,y\n2,1,0.5\n0,3,-1.5\n", {0.5, -0.5}),
                    {"trainer.beta=0.04", "trainer.draws=200000", "trainer.variance_optimizer.decay=cosine"});
    const double prior = run.column("embedding.csv", "scale")[0];
    const double precision = run.column("embedding.csv", "precision")[0];
    CHECK(precision == Approx(prior + 3.5 / 0.08).epsilon(0.015));  // 400,000 squared normals have an error of 0.3%
    CHECK(1 / prior == Approx(0.25 + 1 / precision).epsilon(0.005));
}

TEST_CASE("The sampled Fisher information of a logistic model at 0 is a quarter at any batch size") {
    Scratch scratch;
    const auto run = scratch.run(one_filter(scratch, "x,y\n1,no\n1,yes\n", {0}),
                                 {"trainer.method=monte_carlo", "trainer.draws=100",
                                  "trainer.batch_size=" + std::to_string(GENERATE(1, 7, 64))});
    CHECK(run.column("embedding.csv", "precision") == std::vector{0.25});
}

TEST_CASE("A variational network learns, has the same bytes on any threads, and predicts from its folder alone") {
    Scratch scratch;
    const auto recipe = bars_recipe(scratch);
    const std::string variance = GENERATE("trainer.variance=filter", "trainer.variance=weight");
    const auto run = scratch.run(recipe, {brief, variance}, {"--threads", "1"});
    CHECK(run.metric("test_accuracy") == 1);
    CHECK(run.metric("compression_loss") == 2 * run.metric("kl_nats"));
    CHECK(run.summary()["layers"].size() == 3);
    const auto again = scratch.run(run.folder / "recipe.toml", {}, {"--threads", "3"});
    CHECK((contents(again.folder / "model.safetensors") == contents(run.folder / "model.safetensors")));

    rename(scratch.path / "bars.idx", scratch.path / "new.idx");
    remove(scratch.path / "labels.idx");
    const std::string predicted = scratch.steinlab({"predict", run.folder, "new.idx"}).out;
    const std::vector<double> classes = csv_column(predicted, "predicted_class");
    REQUIRE(classes.size() == 180);
    for (std::size_t i = 0; i < classes.size(); ++i) REQUIRE(classes[i] == static_cast<double>(i % 3));
    CHECK(csv_column(predicted, "lower")[0] < csv_column(predicted, "upper")[0]);
}

TEST_CASE("A pattern chooses the layers that become variational") {
    Scratch scratch;
    const auto recipe = bars_recipe(scratch);
    const Json layers = scratch.run(recipe, {brief, "trainer.layers=lin*"}).summary()["layers"];
    CHECK(layers.size() == 2);
    CHECK(layers[0]["name"] == "linear1");
    CHECK(scratch.run(recipe, {brief, "model.layers[1].type=variational_conv2d"}).summary()["layers"].size() == 1);
    CHECK_FALSE(scratch.run(recipe, {brief, "trainer.noise=false"}).summary().contains("layers"));
    CHECK_THAT(scratch.attempt(recipe, {brief, "trainer.layers=liner1"}).error, Contains(R"(Did you mean "linear1"?)"));
}

TEST_CASE("A trainer carries on from its saved state with the same bits") {
    const Scratch scratch;
    const auto recipe = bars_recipe(scratch);
    const Words settings{GENERATE(true, false) ? brief : "trainer={ type = 'fisher', draws = 3200 }"};
    const auto whole = assemble(recipe, settings);
    Run(*whole).take_steps();
    const auto first = assemble(recipe, settings);
    Run(*first).take_steps([](Index done, Index) { return done < 37; });
    State saved;
    first->trainer()->exchange(saved);
    const auto second = assemble(recipe, settings);
    State restored(saved.fields());
    second->trainer()->exchange(restored);
    for (Index step = 37; step < second->trainer()->steps(); ++step) second->trainer()->step(step, nullptr);
    CHECK(second->trainer()->fitted().weights == whole->trainer()->fitted().weights);
}

TEST_CASE("SVGD samples a convolutional network") {
    Scratch scratch;
    const auto recipe = bars_recipe(scratch);
    const std::string sampler =
        "sampler={ type = 'svgd', particles = 5, steps = 150, batch_size = 30, optimizer.rate = 0.01 }";
    CHECK(scratch.steinlab({"check", recipe, "--set", sampler}).error.empty());
    CHECK(scratch.run(recipe, {sampler}).metric("test_accuracy") == 1);
}

TEST_CASE("The variational trainer fits a table with honest intervals") {
    Scratch scratch;
    std::string table = "x,y\n";
    Random random(1);
    for (int i = 0; i < 2000; ++i) {
        const double x = 4 * random.uniform() - 2;
        table += fmt::format("{},{}\n", x, 100 + 10 * x * x + 2 * random.normal());
    }
    scratch.write("t.csv", table);
    const auto run = scratch.run(scratch.write("r.toml", R"(
data = { type = "table", path = "t.csv", response = "y", test_fraction = 0.5 }
model = { type = "network", layers = [{ type = "linear", units = 20 }, "tanh", { type = "linear", units = 1 }] }
trainer = "variational")"));
    CHECK(run.metric("test_rmse") == Approx(2).margin(0.2));          // four standard errors on 1000 rows
    CHECK(run.metric("test_coverage") == Approx(0.9).margin(0.045));  // likewise
}

TEST_CASE("predict gives an SVGD run's own test predictions, from columns in any order") {
    Scratch scratch;
    const auto run = scratch.run(experiment("boston"), {"sampler.steps=100"});
    const auto row = static_cast<std::size_t>(run.column("predictions.csv", "row")[3]);
    const Table boston = read_table(source_folder / "data/boston.csv");
    std::string header, cells;
    for (Index k = 12; k >= 0; --k) {
        header += boston.names[k] + (k > 0 ? ";" : "\n");
        cells += boston.text(static_cast<Index>(row), k) + (k > 0 ? ";" : "\n");
    }
    const std::string predicted =
        scratch.steinlab({"predict", run.folder, scratch.write("new.csv", header + cells)}).out;
    for (const char* name : {"mean", "lower", "upper"})
        CHECK(csv_column(predicted, name).at(0) == Approx(run.column("predictions.csv", name)[3]).epsilon(1e-6));

    const Outcome lacking = scratch.steinlab({"predict", run.folder, scratch.write("new.csv", "crim,zn\n1,2\n")});
    CHECK(lacking.status == 2);
    CHECK_THAT(lacking.error, Contains(R"(needs a column "indus")"));
    CHECK_THAT(scratch.steinlab({"predict", scratch.run(experiment("gaussian")).folder, "new.csv"}).error,
               Contains("fitted no model"));
}

TEST_CASE("predict keeps the stored categories and refuses a new one") {
    Scratch scratch;
    scratch.write("t.csv", "colour,y\nred,1\nred,1\nred,1\nblue,0\nblue,0\nblue,0\ngreen,0\ngreen,0\n");
    const auto run = scratch.run(experiment("iris"), {"data={ type = 'table', path = 't.csv', response = 'y' }"});
    CHECK(csv_column(scratch.steinlab({"predict", run.folder, scratch.write("n.csv", "colour\nred\nblue\n")}).out,
                     "predicted_class") == std::vector{1.0, 0.0});
    CHECK_THAT(scratch.steinlab({"predict", run.folder, scratch.write("n.csv", "colour\nred\nrde\n")}).error,
               Contains("n.csv:3") && Contains("never seen"));
}

TEST_CASE("The seven distances follow their formulas") {
    const std::vector<Embedding> two{{"a", "p", {"l", "l", "l"}, {1, 2, 4}, {1, 1, 2}},
                                     {"b", "p", {"l", "l", "l"}, {2, 2, 1}, {1, 1, 1}}};
    // From SciPy, by the formulas in docs/methods.md.
    const std::map<std::string, double> expected{{"cosine", 0.2626917},        {"normalized_cosine", 0.1666667},
                                                 {"correlation", 1.755929},    {"kl", 0.9602792},
                                                 {"asymmetric_kl", 0.4715736}, {"jsd", 0.04700584},
                                                 {"entropy", 0.08312592}};
    for (const std::string& name : distance_names())
        CHECK(Distances(two, name).values(0, 1) == Approx(expected.at(name)).epsilon(1e-5));
}

TEST_CASE("The dendrogram joins the nearest first, by mean distance") {
    const auto merges = cluster(matrix_of({{0, 9, 1}, {9, 0, 5}, {1, 5, 0}}));
    CHECK(std::tuple(merges[0].first, merges[0].second, merges[0].height) == std::tuple(0, 2, 1));
    CHECK(std::tuple(merges[1].first, merges[1].second, merges[1].height) == std::tuple(3, 1, 7));
}

TEST_CASE("compare prints distances, draws them, and refuses embeddings from different probes") {
    Scratch scratch;
    const auto recipe = bars_recipe(scratch);
    const auto embed = [&](const Outcome& probe, const std::string& classes) {
        return scratch
            .run(recipe, {"model={ type = 'run', path = '" + probe.folder.string() + "' }",
                          "trainer={ type = 'fisher', draws = 640 }", "data.classes=" + classes})
            .folder;
    };
    const auto probe = scratch.run(recipe, {brief});
    const fs::path first = embed(probe, "[0, 1]");
    const fs::path second = embed(probe, "[0, 1, 2]");
    const Outcome compared =
        scratch.steinlab({"compare", first, second, embed(probe, "[1, 2]"), "--distance", "kl", "--out", "map"});
    CHECK(csv_column(compared.out, first)[0] == 0);
    CHECK(csv_column(compared.out, first)[1] > 0);

    Browser browser;
    browser.open(scratch.path / "map/report.html");
    CHECK(browser.evaluate("document.querySelectorAll('rect > title').length") == 9);
    browser.open(probe.folder / "report.html");
    CHECK_THAT(browser.evaluate("document.body.innerText").get<std::string>(),
               Contains("By filter") && Contains("Calibration") && Contains("Loss"));
    CHECK_THAT(browser.complaints, Catch::Matchers::Equals(Words()));

    const Outcome refused =
        scratch.steinlab({"compare", first, embed(scratch.run(recipe, {brief, "seed=2"}), "[0, 1]")});
    CHECK(refused.status == 2);
    CHECK_THAT(refused.error, Contains("different probes"));
    CHECK_THAT(scratch.steinlab({"compare", first, probe.folder}).error, Contains("no task embedding"));
    CHECK(csv_column(scratch.steinlab({"compare", probe.folder}).out, "kl_nats")[0] == probe.metric("kl_nats"));
}

#ifndef __SANITIZE_ADDRESS__
TEST_CASE("Embeddings of one task from two seeds are closer than those of any two tasks") {
    Scratch scratch;
    const auto run = scratch.run(experiment("task2vec"));
    const Table table = read_table(run.folder / "distances.csv");
    REQUIRE(table.cells.rows == 12);
    for (Index i = 0; i < 12; ++i) {
        for (Index j = 0; j < 12; ++j) {
            if (i / 2 != j / 2) CHECK(table.cells(i, 1 + (i ^ 1)) < table.cells(i, 1 + j));
        }
    }
}
#endif

}  // namespace steinlab::testing
