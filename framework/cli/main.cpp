#include "commands.hpp"

#include "host/recipe.hpp"
#include "output/terminal.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/core.h>
#include <boost/program_options.hpp>

#include <csignal>
#include <sstream>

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
        {"check", "RECIPE", 1, 1, {"set"}, "validate it, and check the target's gradient", check_command},
        {"predict", "DIR DATA", 2, 2, {"set"}, "predictions with intervals for new rows, as CSV", predict_command},
        {"compare",
         "DIR...",
         1,
         10'000,
         {"out", "distance"},
         "runs side by side; for task embeddings, their distances",
         compare_command},
        {"list", "[KIND]", 0, 1, {}, "the plugins found", list_command},
        {"describe", "KIND/NAME", 1, 1, {}, "a plugin's options, and a recipe snippet", describe_command},
    };
    return all;
}

std::string help(const po::options_description& options) {
    std::ostringstream text;
    text << "Experiments in Bayesian inference, from TOML recipes.\n\nUsage:\n";
    for (const Command& command : commands()) text << fmt::format("  {:<30}{}\n", command.usage(), command.summary);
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

ExitStatus dispatch(int count, char** words) {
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
    set_thread_count(threads);
    const ExitStatus status = command.run(arguments, Registry({folders.begin(), folders.end()}));
    if (std::fflush(stdout) != 0) throw std::runtime_error("Cannot write to standard output.");
    return status;
}

ExitStatus complain(const std::string& message, ExitStatus status) {
    std::fprintf(stderr, "%s\n", printable(message).c_str());
    return status;
}

}  // namespace

Sweep Arguments::sweep() const {
    Setting recipe = read_recipe(operands[0]);
    if (const Setting* first = recipe.find("first"); first != nullptr && is_first) {
        throw InputError(fmt::format("{}: a recipe that runs first cannot have a [first] of its own.", first->place()));
    }
    std::vector<std::string> keys;
    keys.reserve(overrides.size());
    for (const std::string& assignment : overrides) keys.push_back(override_setting(recipe, assignment));
    return {std::move(recipe), keys};
}

}  // namespace steinlab

int main(int count, char** words) {
    using namespace steinlab;
    std::signal(SIGXFSZ, SIG_IGN);  // a file over the size limit is then an error like a full disk
    try {
        return dispatch(count, words);
    } catch (const InputError& error) {
        return complain(error.what(), bad_input);
    } catch (const po::error& error) {
        return complain(std::string(error.what()) + ". See steinlab --help.", bad_input);
    } catch (const std::bad_alloc&) {
        return complain("Out of memory.", failed);
    } catch (const std::exception& error) {
        return complain(error.what(), failed);
    } catch (...) {
        return complain("A plugin threw something that is not a std::exception.", failed);
    }
}
