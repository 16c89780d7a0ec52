// Run folders that released versions wrote must open in every later one.
#include "support/networks.hpp"

namespace steinlab::testing {

TEST_CASE("Run folders of format 1 predict what they predicted when they were written") {
    const auto [name, mean] =
        GENERATE(table<std::string, double>({{"svgd", 0.5279335}, {"variational", 0.6153004}, {"fisher", 0.5015436}}));
    const Scratch scratch;
    const fs::path folder = source_folder / "tests/stored/format1" / name;
    const Outcome predicted = scratch.steinlab({"predict", folder, scratch.write("new.csv", "colour,size\nred,2.5\n")});
    CHECK(csv_column(predicted.out, "mean").at(0) == Approx(mean).epsilon(1e-4));
    CHECK(scratch.steinlab({"compare", folder, folder}).status == 0);
}

TEST_CASE("A checkpoint of format 1 is carried on by a later version") {
    Scratch scratch;
    const fs::path stored = source_folder / "tests/stored/format1/checkpoint";
    fs::copy(stored, scratch.path / "old");
    Json job = Json::parse(contents(stored / "resume.json"));
    job["version"] = "an earlier one";
    scratch.write("old/resume.json", job.dump());
    REQUIRE(scratch.steinlab({"resume", "old", "--set", "sampler.steps=20"}).status == 0);
    const Outcome unbroken = scratch.run(stored / "recipe.toml", {"sampler.steps=20"});
    CHECK(distance(read_table(scratch.path / "old/particles.csv").cells, unbroken.particles()) < 1e-9);
}

TEST_CASE("A run folder of a later format is refused") {
    const Scratch scratch;
    scratch.write("run/summary.json", R"({"format": 2})");
    CHECK_THAT(scratch.steinlab({"compare", "run"}).error, Contains("has format 2"));
}

}  // namespace steinlab::testing
