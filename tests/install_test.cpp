// An installation, moved to another folder and used from outside the checkout.
#include "support/program.hpp"

#include "host/registry.hpp"

#ifndef __SANITIZE_ADDRESS__  // its libraries load only into a sanitized program, and reserve terabytes
namespace steinlab::testing {
namespace {

/// Runs a script with the installation's bin on the path.
Outcome shell(const Scratch& scratch, const std::string& script) {
    if (!exists(scratch.path / "moved here")) {
        REQUIRE(scratch.execute({"cmake", "--install", BUILD_FOLDER, "--prefix", scratch.path / "prefix"}).status == 0);
        fs::rename(scratch.path / "prefix", scratch.path / "moved here");
    }
    Outcome outcome = scratch.shell(script, scratch.path / "moved here/bin");
    INFO(script << '\n' << outcome.out << outcome.error);
    CHECK(outcome.status == 0);
    return outcome;
}

}  // namespace

TEST_CASE("An installation runs Boston, and a new plugin of every kind builds, passes its tests and runs") {
    const Scratch scratch;
    CHECK_THAT(shell(scratch, "steinlab 'moved here/share/steinlab/experiments/boston.toml'").out,
               Contains("test_rmse"));
    for (const std::string& kind : Registry::kinds())
        shell(scratch, "kind=" + kind +
                           "\nsteinlab new-plugin $kind my_$kind; cd my_$kind; cmake -B build; cmake --build build; "
                           "ctest --test-dir build --output-on-failure");
    CHECK(scratch.steinlab({"new-plugin", "kernel", "rbf"}).status == 2);
    CHECK(scratch.steinlab({"new-plugin", "kernel", "../up"}).status == 2);
}

TEST_CASE("An installation serves a program of one's own, and completes commands") {
    const Scratch scratch;
    CHECK_THAT(
        shell(
            scratch,
            R"(cmake -S 'moved here/share/doc/steinlab/examples/library' -B build -DCMAKE_PREFIX_PATH="$PWD/moved here"; cmake --build build; build/quartic)")
            .out,
        Contains("sd 0.6 from 4000 draws"));
    CHECK(shell(scratch, R"(. 'moved here/share/bash-completion/completions/steinlab'
                            COMP_WORDS=(steinlab describe kernel/rb) COMP_CWORD=2; _steinlab steinlab; echo "${COMPREPLY[@]}")")
              .out == "kernel/rbf\n");
}

TEST_CASE("Input past a limit is refused within 1 GB of memory") {
    const Scratch scratch;
    shell(scratch,
          "head -c 100M /dev/zero | gzip -1 >part; for i in {1..90}; do cat part; done >bomb.gz; truncate -s 65M "
          "long.toml");
    scratch.write("deep.toml", "a = " + std::string(100'000, '['));
    const std::vector<std::pair<Words, std::string>> cases{
        {{"long.toml"}, "limit of 64 MB"},
        {{"deep.toml"}, "nested"},
        {{experiment("boston"), "--set", "data.path=bomb.gz"}, "holds more than the limit"},
        {{experiment("funnel"), "--set", "target.dimension=1000000", "--set", "sampler.particles=1000000"}, "limit of"},
        {{experiment("funnel"), "--set", "target.dimension=1000", "--set", "sampler.particles=100000"},
         "would take about 10.0 GB of memory"},
        {{experiment("funnel"), "--set", "sampler={ type = 'nuts', draws = 1e9 }"}, "limit of"},
        {{experiment("funnel"), "--set", "sweep.seed={ from = 1, to = 1e9 }"}, "limit of"},
    };
    for (const auto& [arguments, message] : cases) {
        Words words{"bash", "-c", "ulimit -v 1000000; exec \"$@\"", "-", program};
        words.insert(words.end(), arguments.begin(), arguments.end());
        const Outcome outcome = scratch.execute(words);
        CHECK(outcome.status == 2);
        CHECK_THAT(outcome.error, Contains(message));
    }
}

}  // namespace steinlab::testing
#endif
