#include "support/lab.hpp"

#include "output/tables.hpp"

namespace steinlab::testing {

TEST_CASE("The resolved recipe gives the same results from anywhere") {
    Scratch scratch;
    const auto first = scratch.run(experiment(GENERATE("gaussian", "iris", "boston")),
                                   {"sampler.steps=60", "sampler.kernel.bandwidth=0.7", R"(title=a "b" \ #c)"});
    const auto second = scratch.run(first.folder / "recipe.toml");
    for (const char* file : {"recipe.toml", "particles.csv", "trace.csv"}) {
        CHECK((contents(first.folder / file) == contents(second.folder / file)));
    }
    CHECK(second.summary()["title"] == "a \"b\" \\ #c");
}

TEST_CASE("The summary describes the particles and records its inputs") {
    Scratch scratch;
    const auto start = scratch.write("start.csv", "x[2],x[1]\n0,1\n0,2\n0,6\n");
    const auto recipe = scratch.write("r.toml",
                                      "target = { type = 'gaussian', dimension = 2 }\n"
                                      "init = { type = 'file', path = 'start.csv' }\n"
                                      "sampler = { type = 'svgd', steps = 0 }");
    const Json summary = scratch.run(recipe).summary();
    CHECK(summary["format"] == 1);
    const Json& x = summary["parameters"][0];
    CHECK(x["name"] == "x[1]");
    CHECK(x["mean"].get<double>() == Approx(3));
    CHECK(x["sd"].get<double>() == Approx(std::sqrt(7)));
    CHECK(x["q05"].get<double>() == Approx(1.1));
    CHECK(x["q50"] == 2);
    CHECK(summary["checksums"]["inputs"][start] == scratch.execute({"sha256sum", start}).out.substr(0, 64));
    CHECK(scratch.run(recipe, {"sampler.steps=7"}).summary()["gradient_evaluations"] == 21);
}

TEST_CASE("A run can start from another run's particles") {
    Scratch scratch;
    const auto [name, tolerance] =
        GENERATE(table<std::string, double>({{"gaussian", 0}, {"iris", 1e-12}, {"boston", 1e-12}}));
    const auto first = scratch.run(experiment(name), {"sampler.steps=20"});
    const auto second = scratch.run(experiment(name), {"sampler.steps=0", "init=file", "init.path=run1/particles.csv"});
    CHECK(distance(first.particles(), second.particles()) <= tolerance);
}

TEST_CASE("Without --out each run gets its own folder, and --quiet prints nothing") {
    const Scratch scratch;
    for (int i = 0; i < 2; ++i) {
        const Outcome outcome = scratch.steinlab({experiment("gaussian"), "--set", "sampler.steps=1", "--quiet"});
        CHECK(outcome.status == 0);
        CHECK((outcome.out + outcome.error).empty());
    }
    CHECK(std::distance(fs::directory_iterator(scratch.path / "runs"), {}) == 2);
}

TEST_CASE("list and describe cover every plugin") {
    const Scratch scratch;
    const std::string all = scratch.steinlab({"list"}).out;
    for (const std::string& kind : Registry::kinds()) {
        for (const std::string& name : registry().names(kind)) {
            const std::string both = (fs::path(kind) / name).string();
            CHECK_THAT(all, Contains(both + " "));
            CHECK_THAT(scratch.steinlab({"describe", both}).out,
                       Contains(kind == "distribution"               ? "~ " + name + "("
                                : kind == "writer" || kind == "team" ? both
                                                                     : "type = \"" + name + "\""));
        }
    }
    CHECK_THAT(scratch.steinlab({"list", "kernel"}).out, Contains("kernel/rbf") && !Contains("target/"));
    CHECK_THAT(scratch.steinlab({"describe", "optimizer/adam"}).out,
               Contains("beta1: a number (at least 0 and below 1); default 0.9"));
    CHECK_THAT(scratch.steinlab({"--help"}).out, Contains("steinlab check RECIPE"));
    CHECK_THAT(scratch.steinlab({"--version"}).out, Contains(STEINLAB_VERSION));
}

TEST_CASE("Plugins are found through STEINLAB_PLUGIN_PATH and never in the current folder") {
    const Scratch scratch;
    scratch.write("schedule-ones.so", contents(test_plugins / "schedule-ones.so"));
    const auto listed = [&](const std::string& path) {
        return scratch.execute({"env", "STEINLAB_PLUGIN_PATH=" + path, program, "list", "schedule"}).out;
    };
    CHECK_THAT(listed(":"), !Contains("schedule/ones"));
    CHECK_THAT(listed(test_plugins), Contains("schedule/ones"));
}

TEST_CASE("check passes a right gradient, catches one that is 2% off, and writes nothing") {
    const Scratch scratch;
    CHECK(scratch.steinlab({"check", experiment("boston")}).status == 0);
    const Outcome wrong = scratch.steinlab({"check", experiment("gaussian"), "--plugins", test_plugins, "--set",
                                            "target={ type = 'faulty', fault = 'gradient' }"});
    CHECK(wrong.status == 2);
    CHECK_THAT(wrong.error, Contains("wrong gradient") && Contains("coordinate 2"));
    CHECK_FALSE(exists(scratch.path / "runs"));
}

TEST_CASE("A user's text cannot become a spreadsheet formula") {
    CHECK(csv_cell("=1+1") == "'=1+1");
    CHECK(csv_cell("-2+3") == "'-2+3");
    CHECK(csv_cell("@a,\"b\"") == R"("'@a,""b""")");
    CHECK(csv_cell("-1") == "-1");
}

}  // namespace steinlab::testing
