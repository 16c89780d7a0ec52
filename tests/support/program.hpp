// The built program, as a user meets it.
#pragma once

#include "catch.hpp"

#include <steinlab/table.hpp>

#include <sys/types.h>

#include <filesystem>
#include <nlohmann/json.hpp>

namespace steinlab::testing {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline const fs::path source_folder = SOURCE_FOLDER;
inline const fs::path program = BUILD_FOLDER "/bin/steinlab";
inline const fs::path test_plugins = BUILD_FOLDER "/tests/plugins";

/// A file of the shared folder. If that is absent the result is empty, and the test is reported as skipped.
fs::path shared_file(const std::string& name);

/// The path of `experiments/NAME.toml`.
std::string experiment(const std::string& name);

std::string contents(const fs::path& path);

struct Outcome {
    int status = 0;
    std::string out;
    std::string error;
    long peak_kilobytes = 0;
    /// Of `Scratch::run`.
    fs::path folder;

    Json summary() const { return Json::parse(contents(folder / "summary.json")); }
    double metric(const std::string& name) const { return summary()["metrics"].at(name); }
    bool has_converged() const { return summary()["verdict"].at("converged"); }
    /// Its entry among the summary's parameters.
    Json parameter(const std::string& name) const;
    Matrix<double> particles() const { return read_table(folder / "particles.csv").cells; }
    /// A column of one of the run's tables.
    std::vector<double> column(const std::string& file, const std::string& name) const;
};

/// A temporary folder, in which commands run.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    /// Returns the file's full path.
    std::string write(const std::string& name, std::string_view text) const;

    /// The child gets `channels` as its descriptors 3, 4, ...
    pid_t start(Words command, const std::vector<int>& channels = {}) const;
    Outcome finish(pid_t child) const;
    Outcome execute(const Words& command) const { return finish(start(command)); }
    /// Until the file in this folder exists; false after a minute.
    bool wait_for(const std::string& name) const;
    Outcome steinlab(Words arguments) const;
    /// Runs a bash script with `bin` first on the path.
    Outcome shell(const std::string& script, const fs::path& bin = program.parent_path()) const;

    /// Runs a recipe file into a new folder, with `--set` before each of `settings`.
    Outcome attempt(const std::string& recipe, const Words& settings = {}, const Words& options = {});
    /// The same, and it must succeed.
    Outcome run(const std::string& recipe, const Words& settings = {}, const Words& options = {});

    fs::path path;

private:
    int runs_ = 0;
};

}  // namespace steinlab::testing
