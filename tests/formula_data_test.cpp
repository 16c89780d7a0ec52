// Formulas on tables and on JSON.
#include "support/program.hpp"

#include <steinlab/likelihood.hpp>
#include <steinlab/random.hpp>

#include <fmt/format.h>

namespace steinlab::testing {
namespace {

/// y = 2 x + (0, 5, 10 by site) + N(0, 0.5); the site's id is 10 times that offset.
std::string sample_table() {
    Random random(1);
    std::string text = "x,site,id,y,note,Is ill,count\n";
    for (int i = 0; i < 600; ++i) {
        const double x = 3 + random.normal();
        text += fmt::format("{},{},{},{},{},{},{}\n", x, std::array{"east", "north", "west"}[i % 3], 50 * (i % 3),
                            2 * x + 5 * (i % 3) + 0.5 * random.normal(), i % 2 == 0 ? "" : "seen",
                            random.uniform() < sigmoid(2 * (x - 3)) ? "yes" : "no", random.poisson(std::exp(x / 2)));
    }
    return text;
}

std::string recipe_in(const Scratch& scratch, const std::string& model,
                      const std::string& data = "type = 'table', path = 't.csv', test_fraction = 0.25") {
    scratch.write("t.csv", sample_table());
    return scratch.write(
        "r.toml", fmt::format("data = {{ {} }}\ntarget = {{ type = 'formula', model = '''{}''' }}", data, model));
}

/// The cells of the first row that `predict` prints for this table.
std::vector<double> predicted(const Scratch& scratch, const Outcome& run, const std::string& table) {
    const Outcome outcome = scratch.steinlab({"predict", run.folder, scratch.write("new.csv", table)});
    REQUIRE(outcome.error.empty());
    const Table cells = read_table(scratch.write("out.csv", outcome.out));
    return {cells.cells.row(0).begin(), cells.cells.row(0).end()};
}

}  // namespace

TEST_CASE("A formula on a table has groups, own units and test scores, and predicts with the training rows' means") {
    Scratch scratch;
    const std::string group = GENERATE("site", "id");
    const auto run = scratch.run(
        recipe_in(scratch, fmt::format("param a[levels({0})]; param b; param s > 0; let z = (x - mean(x)) / sd(x)\n"
                                       "report slope = b / sd(x); report n = N; Y ~ normal(a[{0}] + b * z, s)",
                                       group)));
    CHECK(run.parameter("slope")["mean"].get<double>() == Approx(2).margin(0.08));
    CHECK(run.parameter("n")["mean"] == 450);
    CHECK(run.parameter("a[2]")["label"] == (group == "site" ? "north" : "50"));
    CHECK(run.metric("test_rmse") == Approx(0.5).margin(0.08));
    CHECK(run.metric("test_log_likelihood") == Approx(-0.726).margin(0.17));
    CHECK(run.metric("test_coverage") == Approx(0.9).margin(0.07));

    fs::remove(scratch.path / "t.csv");
    const auto row = predicted(scratch, run, "id,site,x\n100,west,1\n");
    CHECK(row[1] == Approx(12).margin(0.2));
    CHECK(row[3] - row[2] == Approx(2 * 1.645 * 0.5).margin(0.2));
    CHECK(predicted(scratch, run, "id,site,x\n100,west,1\n0,east,70\n0,east,2\n") == row);
    CHECK_THAT(scratch.steinlab({"predict", run.folder, scratch.write("new.csv", "id,site,x\n7,south,1\n")}).error,
               Contains("which the model has never seen"));
}

TEST_CASE("A formula predicts counts, two classes and several") {
    Scratch scratch;
    const auto counts = scratch.run(recipe_in(scratch, "param a; param b; count ~ poisson_log(a + b * x)"));
    const auto row = predicted(scratch, counts, "x\n4\n");
    CHECK(row[1] == Approx(std::exp(2)).epsilon(0.07));
    CHECK(row[2] == 3);  // the 5% and 95% quantiles of Poisson(7.39)
    CHECK(row[3] == 12);

    const auto binary = scratch.run(recipe_in(scratch, "param a; param b; `Is ill` ~ bernoulli(inv_logit(a + b * x))"));
    CHECK(binary.metric("test_auc") > 0.78);
    CHECK(predicted(scratch, binary, "x\n3.5\n")[1] == Approx(sigmoid(1.0)).margin(0.08));

    const auto classes =
        scratch.run(recipe_in(scratch,
                              "param a[2]; param b[2]; a ~ normal(0, 3); b ~ normal(0, 3); let e = y - 2 * x - 5\n"
                              "site ~ categorical_logit(columns(a[1] + b[1] * e, 0, a[2] + b[2] * e))"));
    CHECK(classes.metric("test_accuracy") == 1);
    CHECK(classes.summary()["data"]["layout"]["classes"] == Words{"east", "north", "west"});
}

TEST_CASE("A transformed response is predicted as it is written, and text can be compared") {
    Scratch scratch;
    const auto run = scratch.run(recipe_in(
        scratch,
        R"(param b[3]; param s > 0; (y - 2 * x) / 10 ~ normal(b[1] + b[2] * (site == "north") + b[3] * (site == "west"), s))"));
    CHECK(run.parameter("b[3]")["mean"].get<double>() == Approx(1).margin(0.03));
    CHECK(run.metric("test_rmse") == Approx(0.05).margin(0.01));
}

TEST_CASE("What a formula cannot do with a table is refused") {
    const auto [model, message] = GENERATE(table<std::string, std::string>({
        {"param b; y ~ normal(b * site, 1)", "site holds text, so it takes no arithmetic."},
        {"param b; y ~ normal(b * (site == \"West\"), 1)", R"(no row holds "West". Did you mean "west"?)"},
        {"param b; y ~ normal(b * xx, 1)", R"("xx" is neither declared nor in the data. Did you mean "x"?)"},
        {"param b; y ~ normal(b * (note == \"seen\"), 1)", R"(column "note" has a missing value)"},
        {"param b; y ~ normal(b * log(id), 1)", "log(id) is -inf in row"},
        {"param a[3]; y ~ normal(a[id], 1)", "levels(column) numbers the groups"},
        {"param e[N]; e ~ normal(0, 1); y ~ normal(e, 1)", "for rows to be predicted"},
        {"param b; y ~ normal(b * cumulative_sum(x), 1)", "for rows to be predicted"},
        {"param b; y ~ normal(b, 1); x ~ normal(b, 1)", "data.response if there are several"},
    }));
    Scratch scratch;
    const Outcome outcome = scratch.attempt(recipe_in(scratch, model));
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.error, Contains(message));
}

TEST_CASE("JSON data are read in Stan's format, or refused with the cause") {
    Scratch scratch;
    recipe_in(scratch, "param b[K]; report v = X[2, 1] + 10 * flag + 100 * (top > 1e300); b ~ normal(0, 1)",
              "type = 'json', path = 'd.json'");
    scratch.write("d.json",
                  "\xEF\xBB\xBF"
                  R"({"K": [2], "X": [[1, 2], [3, 4]], "flag": true, "top": "Inf", "unused": {"a": [null]}})");
    CHECK(scratch.run("r.toml").parameter("v")["mean"] == 113);
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {R"({"K": 2, "X": [[1, 2], [3]]})", R"(the lists in "X" are not all of one length)"},
        {R"({"K": 2, "X": [[1, null]]})", R"(element 2 of "X" is null)"},
        {R"({"K": 2, "K": 3})", R"("K" is given twice)"},
        {R"({"K": 2.5})", "a size must be a whole number"},
        {R"({"k": 2})", R"("K" is neither declared nor in the data. Did you mean "k"?)"},
        {"{\n\"K\": 2,,", "not valid JSON: parse error at line 2"},
        {"[1]", "one object"},
        {R"({"X": )" + std::string(100'000, '['), "nested more than 8 deep"},
    }));
    scratch.write("d.json", text);
    const Outcome outcome = scratch.attempt("r.toml");
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.error, Contains(message));
}

}  // namespace steinlab::testing
