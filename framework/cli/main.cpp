#include "commands.hpp"

#include "output/terminal.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>
#include <boost/program_options.hpp>

#include <csignal>
#include <sstream>
#include <thread>

namespace steinlab {
namespace {

namespace po = boost::program_options;

struct Command {
    std::string name;
    const char* operands;
    std::size_t fewest;
    std::size_t most;
    /// The options that it takes besides --threads, --plugins and --quiet.
    std::vector<std::string> options;
    const char* summary;
    ExitStatus (*run)(const Arguments&, const Registry&);

    std::string usage() const { return fmt::format("steinlab {}{}", name.empty() ? "" : name + " ", operands); }
};

/// The first, which has no name, is the default.
const std::vector<Command>& commands() {
    static const std::vector<Command> all{
        {"", "RECIPE", 1, 1, {"out", "set"}, "run a recipe", run_command},
        {"resume", "DIR", 1, 1, {"set"}, "carry on an interrupted run or sweep, or add steps", resume_command},
        {"check",
         "RECIPE|PLUGIN.so",
         1,
         1,
         {"set"},
         "validate a recipe and its gradient, or test a plugin",
         check_command},
        {"predict", "DIR DATA", 2, 2, {"set"}, "predictions with intervals for new rows, as CSV", predict_command},
        {"compare",
         "DIR...",
         1,
         10'000,
         {"out", "distance"},
         "runs side by side; for task embeddings, their distances",
         compare_command},
        {"test-fit",
         "RECIPE SAMPLES",
         2,
         2,
         {"set"},
         "test whether the samples in a table come from the target",
         test_fit_command},
        {"list", "[KIND]", 0, 1, {}, "the plugins found", list_command},
        {"describe",
         "[KIND/NAME]",
         0,
         1,
         {},
         "a plugin's options and a recipe snippet, or those of all",
         describe_command},
        {"new-plugin", "KIND NAME", 2, 2, {}, "a folder with a working plugin to start from", new_plugin_command},
        {"schema", "", 0, 0, {}, "a JSON Schema of recipes, for editors", schema_command},
    };
    return all;
}

std::string help(const po::options_description& options) {
    std::ostringstream text;
    text << "Experiments in Bayesian inference, from TOML recipes.\n\nUsage:\n";
    for (const Command& command : commands()) text << fmt::format("  {:<34}{}\n", command.usage(), command.summary);
    text << '\n'
         << options
         << "\nExit status: 0 finished, 1 failed while running, 2 bad recipe, data or arguments,\n3 auto did not "
            "converge.\n";
    return text.str();
}

/// Takes the command's name off the operands.
const Command& choose(std::vector<std::string>& operands) {
    const std::string& word = operands[0];
    std::vector<std::string> names;
    for (const Command& command : std::span(commands()).subspan(1)) {
        names.push_back(command.name);
        if (command.name != word) continue;
        operands.erase(operands.begin());
        return command;
    }
    if (word.find_first_of("./") == std::string::npos && !std::filesystem::exists(word)) {
        throw InputError(fmt::format(R"("{}" is neither a recipe nor a command.{})", word, suggest(word, names)));
    }
    return commands()[0];
}

/// Null unless mpirun or srun has started this process as one of several, or STEINLAB_TEAM names a plugin.
std::shared_ptr<Team> join_team(const Registry& registry) {
    const char* name = std::getenv("STEINLAB_TEAM");
    const char* size = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (size == nullptr && std::getenv("PMIX_RANK") != nullptr) size = std::getenv("SLURM_STEP_NUM_TASKS");
    if (name == nullptr && (size == nullptr || std::atoi(size) < 2)) return nullptr;
    if (name == nullptr && !registry.has(Team::kind, "mpi"))
        throw InputError("This steinlab was built without MPI, so it cannot run as several ranks.");
    auto team = std::static_pointer_cast<Team>(registry.create(Team::kind, name != nullptr ? name : "mpi"));
    team->join();
    return team;
}

ExitStatus dispatch(int count, char** words, std::shared_ptr<Team>& team) {
    constexpr int most_threads = 1024;
    Arguments arguments;
    std::vector<std::string> folders;
    int threads = 0;
    po::options_description options("Options", 100);
    auto add = options.add_options();
    add("out", po::value(&arguments.out)->value_name("DIR"),
        "a new or empty folder for the results; by default under runs/");
    add("set", po::value(&arguments.overrides)->value_name("KEY=VALUE"), "change the recipe, as in sampler.steps=500");
    add("threads", po::value(&threads)->value_name("N"), "by default one for each core");
    add("plugins", po::value(&folders)->value_name("DIR"), "one more folder of plugins");
    add("distance", po::value(&arguments.distance)->value_name("NAME"),
        "for compare: cosine (the default), normalized_cosine, correlation, kl, asymmetric_kl, jsd or entropy");
    add("quiet", po::bool_switch(&arguments.quiet), "no progress bar and no table of results");
    add("help,h", "this text");
    add("version", "the version");

    const auto style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(count, words).options(options).style(style).run();
    po::variables_map given;
    po::store(parsed, given);
    po::notify(given);
    arguments.operands = po::collect_unrecognized(parsed.options, po::include_positional);

    if (given.count("version") > 0) {
        fmt::print("steinlab {} (plugin SDK {})\n", STEINLAB_VERSION, STEINLAB_SDK_VERSION);
        return finished;
    }
    if (const bool asked = given.count("help") > 0; asked || arguments.operands.empty()) {
        fmt::print(asked ? stdout : stderr, "{}", help(options));
        return asked ? finished : bad_input;
    }
    const Command& command = choose(arguments.operands);
    if (arguments.operands.size() < command.fewest || arguments.operands.size() > command.most) {
        throw InputError(fmt::format("Usage: {} [options]", command.usage()));
    }
    for (const std::string option : {"out", "set", "distance"}) {
        if (given.count(option) > 0 && std::ranges::count(command.options, option) == 0) {
            throw InputError(fmt::format("{} takes no --{}.", command.usage(), option));
        }
    }
    if (given.count("threads") > 0 && (threads < 1 || threads > most_threads)) {
        throw InputError(fmt::format("--threads {} must be from 1 to {}.", threads, most_threads));
    }
    const Registry registry({folders.begin(), folders.end()});
    if (command.run == run_command || command.run == resume_command)
        arguments.team = (team = join_team(registry)).get();
    if (team && threads == 0)
        threads =
            std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / team->neighbours(), 1, thread_count());
    set_thread_count(threads);
    const ExitStatus status = command.run(arguments, registry);
    if (std::fflush(stdout) != 0) throw std::runtime_error("Cannot write to standard output.");
    return status;
}

/// The status, and what to say about it.
std::pair<ExitStatus, std::string> attempt(int count, char** words, std::shared_ptr<Team>& team) {
    try {
        return {dispatch(count, words, team), ""};
    } catch (const InputError& error) {
        return {bad_input, error.what()};
    } catch (const po::error& error) {
        return {bad_input, std::string(error.what()) + ". See steinlab --help."};
    } catch (const std::bad_alloc&) {
        return {failed, "Out of memory."};
    } catch (const std::exception& error) {
        return {failed, error.what()};
    } catch (...) {
        return {failed, "A plugin threw something that is not a std::exception."};
    }
}

}  // namespace
}  // namespace steinlab

int main(int count, char** words) {
    using namespace steinlab;
    std::signal(SIGXFSZ, SIG_IGN);  // a file over the size limit is then an error like a full disk
    std::shared_ptr<Team> team;
    const auto [status, message] = attempt(count, words, team);
    const auto complain = [&, message = message](const std::string& prefix) {
        if (!message.empty()) std::fprintf(stderr, "%s%s\n", prefix.c_str(), printable(message).c_str());
    };
    if (!team || team->rank() == 0) complain("");
    if (!team) return status;
    // A fault that all ranks have is the leader's to report, and it is given time to write its files first.
    const double patience = message.empty() ? HUGE_VAL : team->rank() == 0 ? 2 : 30;
    if (team->leave(patience)) return team->rank() == 0 ? status : finished;
    if (team->rank() > 0) complain(fmt::format("Rank {}: ", team->rank()));
    std::_Exit(status);
}
