#include "program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

namespace steinlab::testing {

fs::path shared_file(const std::string& name) {
    const char* chosen = std::getenv("STEINLAB_SHARED");
    const fs::path path = (chosen != nullptr ? fs::path(chosen) : source_folder / "../shared") / name;
    if (exists(path)) return canonical(path);
    std::cout << "SKIPPED: there is no " << path << '\n';
    return {};
}

std::string experiment(const std::string& name) {
    return source_folder / "experiments" / (name + ".toml");
}

std::string contents(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("Cannot read " + path.string());
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

Json Outcome::parameter(const std::string& name) const {
    const Json all = summary().at("parameters");
    for (const Json& entry : all) {
        if (entry["name"] == name) return entry;
    }
    throw std::runtime_error("There is no parameter " + name);
}

std::vector<double> Outcome::column(const std::string& file, const std::string& name) const {
    const Table table = read_table(folder / file);
    const Index k = table.find(name).value();
    std::vector<double> values(table.cells.rows);
    for (Index i = 0; i < table.cells.rows; ++i) values[i] = table.cells(i, k);
    return values;
}

Scratch::Scratch() {
    std::string pattern = fs::temp_directory_path() / "steinlab-test-XXXXXX";
    path = fs::canonical(mkdtemp(pattern.data()));
}

Scratch::~Scratch() {
    std::error_code ignored;
    remove_all(path, ignored);
}

std::string Scratch::write(const std::string& name, std::string_view text) const {
    create_directories((path / name).parent_path());
    std::ofstream(path / name, std::ios::binary) << text;
    return path / name;
}

pid_t Scratch::start(Words command, const std::vector<int>& channels) const {
    std::vector<char*> words;
    for (std::string& word : command) words.push_back(word.data());
    words.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, path.c_str());
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, ".out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, ".error", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < std::ssize(channels); ++i) posix_spawn_file_actions_adddup2(&actions, channels[i], 3 + i);
    pid_t child = 0;
    const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("Cannot start " + command[0]);
    return child;
}

Outcome Scratch::finish(pid_t child) const {
    int status = 0;
    rusage usage{};
    wait4(child, &status, 0, &usage);
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
            contents(path / ".out"),
            contents(path / ".error"),
            usage.ru_maxrss,
            {}};
}

bool Scratch::wait_for(const std::string& name) const {
    for (int wait = 0; wait < 60'000 && !exists(path / name); ++wait) usleep(1000);
    return exists(path / name);
}

Outcome Scratch::steinlab(Words arguments) const {
    arguments.insert(arguments.begin(), program);
    return execute(arguments);
}

Outcome Scratch::shell(const std::string& script, const fs::path& bin) const {
    const std::string setup =
        R"(export PATH="$1:$PATH" OMPI_ALLOW_RUN_AS_ROOT{,_CONFIRM}=1 OMPI_MCA_rmaps_base_oversubscribe=1; )";
    return execute({"bash", "-ec", setup + script, "-", bin});
}

Outcome Scratch::attempt(const std::string& recipe, const Words& settings, const Words& options) {
    const fs::path folder = path / ("run" + std::to_string(++runs_));
    Words arguments{recipe, "--out", folder};
    for (const std::string& setting : settings) arguments.insert(arguments.end(), {"--set", setting});
    arguments.insert(arguments.end(), options.begin(), options.end());
    Outcome outcome = steinlab(arguments);
    outcome.folder = folder;
    return outcome;
}

Outcome Scratch::run(const std::string& recipe, const Words& settings, const Words& options) {
    Outcome outcome = attempt(recipe, settings, options);
    INFO(outcome.error);
    REQUIRE(outcome.status == 0);
    return outcome;
}

}  // namespace steinlab::testing
