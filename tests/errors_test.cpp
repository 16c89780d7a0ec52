// Each fault gives one clear line and the right exit status, and damages nothing.
#include "support/program.hpp"

namespace steinlab::testing {
namespace {

const std::string plain = R"(seed = 1
[target]
type = "gaussian"
dimension = 2
[sampler]
type = "svgd"
steps = 10
)";

void check_refusal(const Outcome& outcome, const std::string& message) {
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.error, Contains(message));
    CHECK(std::ranges::count(outcome.error, '\n') == 1);
    CHECK(outcome.out.empty());
    CHECK_FALSE(exists(outcome.folder));
}

}  // namespace

TEST_CASE("A faulty line of a recipe is named with its key, value and rule") {
    const auto [line, message] = GENERATE(table<std::string, std::string>({
        {"kernel = { type = 'rbf', bandwith = 1 }",
         R"(r.toml:8: sampler.kernel.bandwith is not an option of kernel "rbf". Did you mean "bandwidth"?)"},
        {"particles = 'many'", R"(r.toml:8: sampler.particles = "many" must be a whole number (at least 1)"},
        {"particles = 2.5", "r.toml:8: sampler.particles = 2.5 must be a whole number"},
        {"optimizer.rate = -1", "r.toml:8: sampler.optimizer.rate = -1 must be a number (above 0)."},
        {"optimizer.rate = nan", "must be a number"},
        {"kernel = 'rfb'", R"(r.toml:8: sampler.kernel = "rfb" is not a known kernel. Did you mean "rbf"?)"},
        {"kernel = 3", "r.toml:8: sampler.kernel = 3 must be the name of a kernel"},
        {"kernel.bandwidth = 'medain'", R"(Did you mean "median"?)"},
        {"batch_size = 10", "r.toml:8: sampler.batch_size = 10 needs a model with rows of data."},
        {"particles = ", "r.toml:8: this is not valid TOML."},
        {"[inti]", R"(r.toml:8: inti is not an option of a recipe. Did you mean "init"?)"},
        {"[init]", "r.toml:8: init needs a type."},
        {"[init]\ntype = 'file'", "r.toml:8: init.path is missing."},
        {"[init]\ntype = 'gaussian'\nmean = [1, 'x']", R"(r.toml:10: init.mean[2] = "x" must be a number.)"},
        {"[init]\ntype = 'gaussian'\nmean = [1, 2, 3]",
         "r.toml:10: init.mean = [1, 2, 3] has 3 values for 2 dimensions."},
        {"[init]\ntype = 'gaussian'\nsd = 0", R"(r.toml:8: init "gaussian" starts all particles at one point)"},
        {"[init]\ntype = 'prior'", "needs a model that has a prior"},
    }));
    Scratch scratch;
    scratch.write("r.toml", plain + line + "\n");
    check_refusal(scratch.attempt("r.toml"), message);
}

TEST_CASE("A faulty setting on the command line is refused") {
    const auto [recipe, setting, message] = GENERATE(table<std::string, std::string, std::string>({
        {"gaussian", "target.covariance=[[1, 2], [2, 1]]",
         "--set: target.covariance = [[1, 2], [2, 1]] must be positive definite."},
        {"gaussian", "target.covariance=[[1, 0.5], [0.4, 1]]", "must be symmetric"},
        {"gaussian", "target.covariance=[[1, 1], [1, 1]]", "must be positive definite"},
        {"gaussian", "target.covariance=[[1, 0], [0]]", "must have 2 rows of 2 numbers"},
        {"gaussian", "sampler.steps", "expected KEY=VALUE"},
        {"gaussian", "sampler.steps.x=1", "is not a table"},
        {"gaussian", "sampler.steps=1e12", "The largest is 2147483647"},
        {"boston", "model.layers[1].units=1e7", "more than the limit"},
        {"boston", "data.path=nowhere.csv", "nowhere.csv: No such file"},
        {"boston", "data.response=mdev", R"(Did you mean "medv"?)"},
        {"boston", "data.features=['rm', 'medv']", "it is the response"},
        {"boston", "model.layers[3].units=2", "gives 2 outputs"},
        {"boston", "model.layers[4].units=2", "[1] to [3]"},
        {"boston", "model=logistic_regression", "data.positive"},
        {"iris", "data.positive=virginica", R"(no row in use has "virginica")"},
    }));
    Scratch scratch;
    check_refusal(scratch.attempt(experiment(recipe), {setting}), message);
}

TEST_CASE("Bad arguments and endless nesting are refused") {
    Scratch scratch;
    check_refusal(scratch.attempt("absent.toml"), "absent.toml: No such file");
    check_refusal(scratch.attempt(experiment("gaussian"), {}, {"--threads", "0"}), "--threads");
    check_refusal(scratch.attempt(experiment("gaussian"), {}, {"--thread", "1"}), "--thread");
    check_refusal(scratch.attempt(experiment("gaussian"), {}, {"--plugins", "absent"}), "absent");
    check_refusal(scratch.steinlab({"lsit"}), R"(Did you mean "list"?)");
    std::string key = "a";
    for (int i = 0; i < 200'000; ++i) key += ".a";
    check_refusal(scratch.attempt(scratch.write("deep.toml", key + " = 1")), "nested");
}

TEST_CASE("A stale or broken plugin library is refused by name") {
    Scratch scratch;
    const std::string rbf = contents(BUILD_FOLDER "/lib/steinlab/kernel-rbf.so");
    const auto attempt = [&](const std::string& name, const std::string& bytes) {
        scratch.write("mine/kernel-" + name + ".so", bytes);
        return scratch.attempt(experiment("gaussian"), {"sampler.kernel=" + name}, {"--plugins", "mine"});
    };
    check_refusal(attempt("stale", contents(test_plugins / "kernel-stale.so")),
                  "kernel-stale.so was built for SDK version");
    check_refusal(attempt("half", rbf.substr(0, rbf.size() / 2)), "kernel-half.so is cut short");
    check_refusal(attempt("text", "hello"), "kernel-text.so is not a shared library");
    check_refusal(attempt("other", contents(BUILD_FOLDER "/lib/libsteinlab_core.so")), "is not a steinlab plugin");
    check_refusal(attempt("renamed", rbf), "must be called kernel-rbf.so");
    // A run that does not use them is not disturbed.
    scratch.run(experiment("gaussian"), {"sampler.steps=1"}, {"--plugins", "mine"});
    check_refusal(attempt("rbf", rbf),
                  "lib/steinlab/kernel-rbf.so and " + (scratch.path / "mine/kernel-rbf.so").string());
}

TEST_CASE("A score that is not finite names its step, particle and coordinate, and the last good state is kept") {
    Scratch scratch;
    const Words plugins{"--plugins", test_plugins};
    const auto recipe = scratch.write("r.toml", plain);
    const std::string target = "target={ type = 'faulty', fault = 'nan' }";
    const std::string kernel = GENERATE("sampler.kernel=rbf", "sampler.kernel=preconditioned", "sampler.kernel=linear");
    const Outcome failed = scratch.attempt(recipe, {target, kernel, "sampler.steps=1000"}, plugins);
    CHECK(failed.status == 1);
    CHECK_THAT(failed.error, Contains("the score of particle 3, coordinate 2 (x[2]) is NaN"));
    CHECK_FALSE(exists(failed.folder / "summary.json"));

    const int step = std::stoi(failed.error.substr(std::string("At step ").size()));
    const Outcome before = scratch.run(recipe, {target, kernel, "sampler.steps=" + std::to_string(step - 1)}, plugins);
    CHECK(contents(failed.folder / "particles.csv") == contents(before.folder / "particles.csv"));
}

TEST_CASE("A plugin that throws, a run that diverges and a full disk end with status 1") {
    Scratch scratch;
    const auto recipe = scratch.write("r.toml", plain);
    const Outcome thrown =
        scratch.attempt(recipe, {"target={ type = 'faulty', fault = 'throw' }"}, {"--plugins", test_plugins});
    CHECK(thrown.status == 1);
    CHECK_THAT(thrown.error, Contains("The solver gave up."));
    const Outcome diverged = scratch.attempt(recipe, {"sampler.optimizer={ type = 'sgd', rate = 1e100 }"});
    CHECK(diverged.status == 1);
    CHECK_THAT(diverged.error, Contains("Lower the rate"));

    const Outcome full = scratch.execute({"bash", "-c", R"(ulimit -f 2; exec "$0" r.toml --out full)", program});
    CHECK(full.status == 1);
    CHECK_THAT(full.error, Contains("Cannot write full/particles.csv"));
    CHECK(std::distance(fs::directory_iterator(scratch.path / "full"), {}) == 2);  // recipe.toml
}

TEST_CASE("A folder that holds something is never overwritten") {
    const Scratch scratch;
    scratch.write("earlier/particles.csv", "precious");
    check_refusal(scratch.steinlab({experiment("gaussian"), "--out", "earlier"}), "never overwritten");
    CHECK(contents(scratch.path / "earlier/particles.csv") == "precious");
}

}  // namespace steinlab::testing
