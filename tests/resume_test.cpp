// Checkpoints, and `steinlab resume`.
#include "support/lab.hpp"

#include "host/checkpoint.hpp"
#include "host/run.hpp"

#include <csignal>

namespace steinlab::testing {
namespace {

const std::string often = "output.checkpoint_seconds=0";

Words command(const std::string& recipe, const Words& settings) {
    Words words{program, recipe, "--out", "run", "--quiet", "--set", often};
    for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
    return words;
}

/// Leaves a run in `run` with two checkpoints.
void interrupt(const Scratch& scratch, const Words& words) {
    const pid_t child = scratch.start(words);
    REQUIRE(scratch.wait_for("run/checkpoint.previous.bin"));
    kill(child, SIGTERM);
    CHECK_THAT(scratch.finish(child).error, Contains("To carry on: steinlab resume run"));
}

void check_same(const fs::path& found, const fs::path& expected, const Words& files) {
    for (const std::string& file : files) CHECK((contents(found / file) == contents(expected / file)));
}

}  // namespace

TEST_CASE("Every sampler and trainer carries on from a saved state with the same bits") {
    const auto [recipe, setting, interval] = GENERATE(table<std::string, std::string, Index>({
        {"banana", "sampler=auto", 23},
        {"eight_schools", "sampler={ type = 'nuts', warmup = 150, draws = 30 }", 7},
        {"banana", "sampler={ type = 'slice', warmup = 50, draws = 50 }", 17},
        {"iris", "sampler={ type = 'sgld', warmup = 50, draws = 50, batch_size = 10 }", 17},
        {"banana", "sampler={ type = 'svn', steps = 20 }", 7},
        {"banana", "sampler={ type = 'npv', steps = 50 }", 7},
        {"banana", "sampler={ type = 'svgd', steps = 100, noise = true, optimizer = 'sgd' }", 17},
        {"policy_gradient", "sampler.steps=10", 4},
        {"boston", "sampler=auto", 17'001},
        {"boston", "data.validation_fraction=0.1", 701},
        {"boston_methods", "method=pbp", 101},
    }));
    INFO(setting);
    const auto whole = assemble(experiment(recipe), {setting});
    Run unbroken(*whole);
    unbroken.take_steps();
    const Results expected = unbroken.finish();

    for (std::optional<State::Fields> saved;;) {
        const auto part = assemble(experiment(recipe), {setting});
        Run run(*part, saved);
        run.take_steps([interval = interval](Index done, Index) { return done % interval != 0; });
        saved = decode_checkpoint(encode_checkpoint(run.save()));
        if (!run.is_over() && !run.has_failed()) continue;
        const Results found = run.finish();
        CHECK(found.failure.empty());
        CHECK(std::ranges::equal(found.sample().flat(), expected.sample().flat()));
        CHECK(found.metrics == expected.metrics);
        CHECK(found.gradient_evaluations == expected.gradient_evaluations);
        CHECK(found.trace.size() == expected.trace.size());
        break;
    }
}

TEST_CASE("Killed at fifty random moments, a run or a sweep ends with the bytes of an unbroken one") {
    const bool is_sweep = GENERATE(false, true);
    const Words settings{is_sweep ? "sampler.steps=700" : "sampler.steps=3000",
                         is_sweep ? "sweep.seed=[1, 2, 3, 4, 5]" : "seed=1"};
    Scratch scratch;
    const auto unbroken = scratch.run(experiment("boston"), settings);
    const double seconds = unbroken.summary()["timing"]["total_seconds"];
    Random random(1);
    for (int kills = 0; kills < 50;) {
        fs::remove_all(scratch.path / "run");
        for (int status = -1; status != 0;) {
            const bool has_begun = exists(scratch.path / "run/resume.json");
            const pid_t child =
                scratch.start(has_begun ? Words{program, "resume", "run"} : command(experiment("boston"), settings));
            usleep(static_cast<useconds_t>(random.uniform() * seconds * (kills < 60 ? 0.25e6 : 2e6)));
            kill(child, SIGKILL);
            status = scratch.finish(child).status;
            REQUIRE((status == 0 || status == 128 + SIGKILL));
            kills += status != 0 ? 1 : 0;
        }
        for (const std::string& run : is_sweep ? Words{"run-1", "run-5"} : Words{""})
            check_same(scratch.path / "run" / run, unbroken.folder / run,
                       {"particles.csv", "trace.csv", "predictions.csv"});
    }
}

TEST_CASE("A damaged checkpoint and a full disk cost time and nothing else") {
    Scratch scratch;
    const Words settings{"sampler.steps=20000"};
    const auto unbroken = scratch.run(experiment("banana"), settings);
    interrupt(scratch, command(experiment("banana"), settings));
    std::string bytes = contents(scratch.path / "run/checkpoint.bin");
    bytes[bytes.size() / 2] ^= 1;
    scratch.write("run/checkpoint.bin", bytes);

    const Outcome full = scratch.execute({"bash", "-c", "ulimit -f 3 && exec \"$0\" resume run", program});
    CHECK(full.status == 1);
    CHECK_THAT(full.error, Contains("checkpoint.bin is damaged") && Contains("Cannot write"));
    CHECK_FALSE(exists(scratch.path / "run/summary.json"));
    CHECK(scratch.steinlab({"resume", "run"}).status == 0);
    check_same(scratch.path / "run", unbroken.folder, {"particles.csv", "trace.csv", "animation.gif"});
    CHECK_THAT(scratch.steinlab({"resume", "run"}).out, Contains("has finished already"));
}

TEST_CASE("resume adds steps where nothing depends on their number") {
    Scratch scratch;
    const std::string recipe = scratch.write("r.toml", "target = 'banana'\nsampler = { type = 'svgd', steps = 37 }");
    const auto longer = scratch.run(recipe, {"sampler.steps=100", "seed=2"});
    const auto single = scratch.run(recipe, {"seed=2"});
    const auto sweep = scratch.run(recipe, {"sweep.seed=[1, 2]"});
    for (const fs::path& folder : {single.folder, sweep.folder})
        CHECK(scratch.steinlab({"resume", folder, "--set", "sampler.steps=100"}).status == 0);
    check_same(single.folder, longer.folder, {"particles.csv", "recipe.toml"});
    check_same(sweep.folder / "run-2", longer.folder, {"particles.csv"});

    const auto annealed = scratch.run(recipe, {"sampler.schedule=tanh"});
    CHECK_THAT(scratch.steinlab({"resume", annealed.folder, "--set", "sampler.steps=100"}).error,
               Contains("cannot be given more steps"));
    CHECK_THAT(scratch.steinlab({"resume", single.folder, "--set", "sampler.steps=50"}).error,
               Contains("only add steps"));
    CHECK_THAT(scratch.steinlab({"resume", single.folder, "--set", "seed=3"}).error, Contains("can change only"));
    CHECK(exists(annealed.folder / "summary.json"));
    CHECK(single.summary()["steps"] == 100);
}

TEST_CASE("resume refuses changed data, a changed plugin, an edited recipe and a folder in use") {
    Scratch scratch;
    const std::string table = contents(source_folder / "data/iris.csv");
    scratch.write("t.csv", table);
    const std::string plugin = contents(test_plugins / "schedule-ones.so");
    scratch.write("mine/schedule-ones.so", plugin);
    Words words = command(experiment("iris"), {"data.path=t.csv", "sampler.steps=1000000000", "sampler.schedule=ones"});
    words.insert(words.end(), {"--plugins", "mine"});
    interrupt(scratch, words);
    const Words resume{"resume", "run", "--plugins", "mine"};

    scratch.write("t.csv", table + "5,3,1,0.2,setosa\n");
    CHECK_THAT(scratch.steinlab(resume).error, Contains("t.csv has changed since the run began"));
    scratch.write("t.csv", table);
    scratch.write("mine/schedule-ones.so", plugin + "more");
    CHECK_THAT(scratch.steinlab(resume).error, Contains("schedule-ones.so has changed"));
    scratch.write("mine/schedule-ones.so", plugin);
    scratch.write("run/recipe.toml", "seed = 2");
    CHECK_THAT(scratch.steinlab(resume).error, Contains("has been edited"));

    fs::remove(scratch.path / "run/recipe.toml");
    const pid_t child = scratch.start({program, "resume", "run", "--plugins", "mine"});
    REQUIRE(scratch.wait_for("run/recipe.toml"));
    CHECK_THAT(scratch.steinlab(resume).error, Contains("Another run is writing"));
    kill(child, SIGKILL);
    scratch.finish(child);
}

}  // namespace steinlab::testing
