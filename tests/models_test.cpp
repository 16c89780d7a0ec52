#include "support/lab.hpp"

#include "host/gradient_check.hpp"
#include "host/scores.hpp"

#include <fmt/format.h>

namespace steinlab::testing {
namespace {

std::string table_recipe(const Scratch& scratch, const std::string& table, const std::string& model) {
    scratch.write("table.csv", table);
    return scratch.write("table.toml",
                         fmt::format("data = {{ type = 'table', path = 'table.csv', response = 'y' }}\n"
                                     "model = {}\nsampler = {{ type = 'svgd', particles = 20, steps = 300 }}\n",
                                     model));
}

const std::string logistic = "'logistic_regression'";
const std::string line = "{ type = 'network', layers = [{ type = 'linear', units = 1 }] }";

/// y = stretch · (2x + noise) + offset.
std::string noisy_line(double stretch, double offset) {
    std::string text = "x,constant,y\n";
    Random random(3);
    for (int i = 0; i < 200; ++i) {
        const double x = random.normal();
        text += fmt::format("{},7,{}\n", x, stretch * (2 * x + 0.5 * random.normal()) + offset);
    }
    return text;
}

}  // namespace

TEST_CASE("Every model's score agrees with finite differences") {
    const auto [recipe, settings] = GENERATE(table<std::string, Words>({
        {"iris", {}},
        {"iris", {"init=prior"}},
        {"boston", {}},
        {"boston", {"model.layers[2]=tanh", "init=prior"}},
        {"iris",
         {"model={ type = 'network', layers = [{ type = 'linear', units = 5 }, 'tanh', { type = 'linear', units = 1 }] "
          "}"}},
        {"iris",
         {"data.classes=[]", "data.positive=''",
          "model={ type = 'network', layers = [{ type = 'linear', units = 7, bias = false }, 'relu', { type = "
          "'linear', units = 3 }] }"}},
    }));
    const auto lab = assemble(experiment(recipe), settings);
    CHECK(check_gradient(lab->target(), lab->sampler()->particles().slice(0, 3), Random(1)).error < 5e-3);
}

TEST_CASE("Minibatch scores weighted by their share of the rows add up to the full score") {
    const auto [recipe, tolerance] = GENERATE(table<std::string, double>({{"iris", 1e-10}, {"boston", 1e-3}}));
    const auto lab = assemble(experiment(recipe));
    const auto points = lab->sampler()->particles().slice(0, 4);
    const auto rows = lab->target().rows();
    Matrix<double> sum(points.rows, points.cols);
    for (std::size_t begin = 0; begin < rows.size(); begin += 33) {
        const auto batch = rows.subspan(begin, std::min<std::size_t>(33, rows.size() - begin));
        const auto scores = scores_of(lab->target(), points, batch);
        for (Index e = 0; e < sum.size(); ++e) sum.data[e] += scores.data[e] * batch.size() / rows.size();
    }
    CHECK(distance(sum, scores_of(lab->target(), points)) < tolerance);
}

TEST_CASE("The logistic score is right at margins of a thousand") {
    const Scratch scratch;
    const auto lab = assemble(table_recipe(scratch, "x,y\n1,1\n1,0\n", logistic), {"data.scale=none"});
    // One row is fitted perfectly and the other not at all; the prior's precision is e^−50.
    const auto points = matrix_of({{1000, 0, -50}, {-1000, 0, -50}});
    CHECK(distance(scores_of(lab->target(), points), matrix_of({{-1, -1, 2}, {1, 1, 2}})) < 1e-12);
    std::vector<double> heights(2);
    evaluate(lab->target(), {.points = points, .log_density = heights});
    CHECK(heights[0] == Approx(-1000 - 100 - log_two_pi));
    CHECK(heights[1] == Approx(heights[0]));
}

TEST_CASE("Scores are in the response's own units, and a constant column does no harm") {
    Scratch scratch;
    const Words settings{"data.test_fraction=0.25",
                         "sampler.optimizer={ type = 'adam', rate = 0.05, decay = 'cosine' }"};
    const auto unit = scratch.run(table_recipe(scratch, noisy_line(1, 0), line), settings);
    const auto large = scratch.run(table_recipe(scratch, noisy_line(1024, 1e6), line), settings);
    CHECK(unit.metric("test_rmse") == Approx(0.5).margin(0.15));  // three standard errors on 50 rows
    CHECK(large.metric("test_rmse") == Approx(1024 * unit.metric("test_rmse")).epsilon(1e-3));
    CHECK(large.metric("test_log_likelihood") ==
          Approx(unit.metric("test_log_likelihood") - std::log(1024)).margin(1e-2));
}

TEST_CASE("Scaling is fitted on the training rows alone") {
    const Scratch scratch;
    const auto recipe = table_recipe(scratch, "x,y\n1,10\n1000,-500\n5,30\n", line);
    const std::string held = "data.test_rows=" + scratch.write("rows.txt", "0\n\n1\n");
    const Layout standard = assemble(recipe, {held, "data.split=2"})->data()->layout;
    CHECK(standard.features[0].centre == 3);
    CHECK(standard.features[0].scale == 2);
    CHECK(standard.response.centre == 20);
    CHECK(standard.response.scale == 10);
    const Layout minmax = assemble(recipe, {held, "data.split=2", "data.scale=minmax"})->data()->layout;
    CHECK(minmax.features[0].centre == 1);
    CHECK(minmax.features[0].scale == 4);
}

TEST_CASE("A prediction is the mixture of the particles' normals") {
    const Scratch scratch;
    const auto lab = assemble(table_recipe(scratch, "x,y\n1,3\n2,5\n", line), {"data.scale=none"});
    const std::vector<Index> first{0};
    // Weight, bias, log noise precision, log weight precision: N(3, 0.5²), and then N(103, 0.5²) as well.
    const auto particles = matrix_of({{2, 1, std::log(4), 0}, {2, 101, std::log(4), 0}});
    const auto one = lab->target().predict(particles.slice(0, 1), *lab->data(), first, Detail::intervals).value();
    CHECK(one.upper[0] == Approx(3 + 0.5 * 1.6448536));
    CHECK(one.log_likelihood[0] == Approx(std::log(2) - log_two_pi / 2));
    const auto two = lab->target().predict(particles, *lab->data(), first, Detail::intervals).value();
    CHECK(two.mean[0] == Approx(53));
    CHECK(two.lower[0] == Approx(3 - 0.5 * 1.2815516));
    CHECK(two.rank[0] == Approx(0.25));
    CHECK(two.log_likelihood[0] == Approx(-log_two_pi / 2));
}

TEST_CASE("The area under the ROC curve counts ties as halves") {
    const Scratch scratch;
    const auto lab = assemble(table_recipe(scratch, "x,y\n1,0\n2,0\n2,1\n3,1\n", logistic));
    const auto predictions =
        lab->target().predict(matrix_of({{1, 0, 0}}), *lab->data(), lab->target().rows(), Detail::scores);
    CHECK(find_figure(score_predictions(*predictions, *lab->data(), ""), "auc") == 3.5 / 4);
}

TEST_CASE("A class missing from the test rows leaves out the AUC and nothing else") {
    Scratch scratch;
    const auto run = scratch.run(experiment("iris"), {"data.test_rows=" + scratch.write("rows.txt", "0 1 2")});
    CHECK(run.metric("test_accuracy") == 1);
    CHECK(run.metric("test_log_likelihood") < 0);
    CHECK_FALSE(run.summary()["metrics"].contains("test_auc"));
}

TEST_CASE("Coefficients in the columns' own units give the same predictions from the raw table") {
    Scratch scratch;
    const auto run = scratch.run(experiment("iris"), {"sampler.steps=50"});
    const Table iris = read_table(source_folder / "data/iris.csv");
    const auto row = static_cast<Index>(run.column("predictions.csv", "row").back());
    std::vector<double> margins = run.column("particles.csv", "intercept_own_units");
    for (Index k = 0; k < 4; ++k) {
        const auto beta = run.column("particles.csv", "beta_own_units[" + iris.names[k] + "]");
        for (std::size_t i = 0; i < beta.size(); ++i) margins[i] += beta[i] * iris.cells(row, k);
    }
    double chance = 0;
    for (const double margin : margins) chance += 1 / (1 + std::exp(-margin)) / margins.size();
    CHECK(run.column("predictions.csv", "mean").back() == Approx(chance).epsilon(1e-9));
}

TEST_CASE("A network that only predicts the mean is not called converged") {
    Scratch scratch;
    const auto run = scratch.run(experiment("boston"), {"init={ type = 'gaussian', sd = 1e-6 }", "sampler.steps=1"});
    CHECK(run.summary()["verdict"]["converged"] == false);
}

}  // namespace steinlab::testing
