// `list` and `describe`.
#include "commands.hpp"

#include "host/recipe.hpp"
#include "host/schema.hpp"

#include <steinlab/distribution.hpp>

#include <fmt/ranges.h>

namespace steinlab {
namespace {

std::optional<Setting> default_of(const Option& option) {
    if (option.is_required) return std::nullopt;
    const auto* const* slot = std::get_if<SlotBase*>(&option.member);
    if (slot != nullptr && !(*slot)->fallback.empty()) return parse_value((*slot)->fallback, {});
    return current_value(option);
}

/// Where a recipe usually holds a plugin of this kind.
std::string section_for(const std::string& kind) {
    if (kind == "layer") return "[[model.layers]]";
    if (kind == "environment") return "[target.environment]";
    const bool is_part = kind == "kernel" || kind == "schedule" || kind == "optimizer";
    return fmt::format("[{}{}]", is_part ? "sampler." : "", kind);
}

std::string status_of(const Option& option) {
    const auto value = default_of(option);
    return option.is_required ? "required" : value ? "default " + to_toml(*value) : "optional";
}

std::string usage_of(const Distribution& distribution, const std::string& name) {
    std::vector<std::string> arguments;
    for (const Argument& argument : distribution.signature()) arguments.emplace_back(argument.name);
    return fmt::format("{} ~ {}({})", arguments.at(0), name, fmt::join(arguments.begin() + 1, arguments.end(), ", "));
}

void print_reference(const Registry& registry) {
    fmt::print("# Plugin reference\n\nThis page is the output of `steinlab describe`.\n");
    for (const std::string& kind : Registry::kinds()) {
        fmt::print("\n## {}\n", kind);
        for (const std::string& name : registry.names(kind)) {
            const auto plugin = registry.create(kind, name);
            const auto* distribution = dynamic_cast<const Distribution*>(plugin.get());
            fmt::print("\n**`{}`**: {}.\n", distribution != nullptr ? usage_of(*distribution, name) : name,
                       registry.load(kind, name).summary);
            const std::vector<Option> options = options_of(*plugin);
            if (!options.empty()) fmt::print("\n");
            for (const Option& option : options)
                fmt::print("- `{}` ({}; {}): {}.\n", option.name, expectation(option), status_of(option), option.help);
        }
    }
}

}  // namespace

ExitStatus list_command(const Arguments& arguments, const Registry& registry) {
    ExitStatus status = finished;
    for (const std::string& kind : arguments.operands.empty() ? Registry::kinds() : arguments.operands) {
        Registry::require_kind(kind);
        for (const std::string& name : registry.names(kind)) {
            try {
                fmt::print("{:<28} {}\n", fmt::format("{}/{}", kind, name), registry.load(kind, name).summary);
            } catch (const InputError& error) {
                fmt::print(stderr, "{}\n", error.what());
                status = bad_input;
            }
        }
    }
    return status;
}

ExitStatus describe_command(const Arguments& arguments, const Registry& registry) {
    if (arguments.operands.empty()) {
        print_reference(registry);
        return finished;
    }
    const std::string& both = arguments.operands[0];
    const std::size_t slash = both.find('/');
    if (slash == std::string::npos)
        throw InputError("Name a plugin as KIND/NAME, such as kernel/rbf. See steinlab list.");
    const std::string kind = both.substr(0, slash);
    const std::string name = both.substr(slash + 1);
    Registry::require_kind(kind);
    const auto plugin = registry.create(kind, name);

    fmt::print("{}: {}\n\n", both, registry.load(kind, name).summary);
    if (kind == Distribution::kind) {
        for (const Argument& argument : static_cast<const Distribution&>(*plugin).signature()) {
            fmt::print("  {}: {}{}\n", argument.name,
                       argument.rank == 1   ? "a vector, "
                       : argument.rank == 2 ? "a matrix, "
                                            : "",
                       wording(argument.domain));
        }
        fmt::print("\n{}\n", usage_of(static_cast<const Distribution&>(*plugin), name));
        return finished;
    }
    std::string snippet = fmt::format("{}\ntype = \"{}\"\n", section_for(kind), name);
    for (const Option& option : options_of(*plugin)) {
        const auto value = default_of(option);
        fmt::print("  {}: {}; {}\n      {}.\n", option.name, expectation(option), status_of(option), option.help);
        snippet += value ? fmt::format("{} = {}\n", option.name, to_toml(*value))
                         : fmt::format("# {} = ({})\n", option.name, status_of(option));
    }
    if (Registry::stands_in_recipes(kind)) fmt::print("\n{}", snippet);
    return finished;
}

}  // namespace steinlab
