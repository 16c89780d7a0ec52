#include "script.hpp"

#include "functions.hpp"

#include <fmt/format.h>

namespace steinlab::formula {

Script::Script(std::string_view text, const Plugin& owner) : statements(parse(text)), owner_(owner) {
    for (const Statement& statement : statements) read(statement);
}

const Distribution* Script::distribution(const std::string& name) const {
    const auto found = distributions_.find(name);
    return found != distributions_.end() ? found->second.get() : nullptr;
}

const Statement* Script::line_of(const std::string& variable) const {
    const auto found = lines_.find(variable);
    return found != lines_.end() ? found->second : nullptr;
}

void Script::load(const Node& call, const std::string& name) {
    auto& distribution = distributions_[call.word];
    if (!distribution) {
        const std::vector<std::string> names = owner_.origin->names(Distribution::kind);
        if (std::ranges::count(names, name) == 0)
            throw Fault{call.offset, fmt::format(R"("{}" is not a known distribution.{})", name, suggest(name, names))};
        distribution = owner_.make<Distribution>(name);
    }
    const std::vector<Argument> signature = distribution->signature();
    const std::size_t skipped = call.word == name ? 1 : 0;
    if (call.children.size() + skipped == signature.size()) return;
    std::string usage;
    for (const Argument& argument : std::span(signature).subspan(skipped))
        usage.append(usage.empty() ? "" : ", ").append(argument.name);
    throw Fault{call.offset, fmt::format("this must be {}({}), and it has {} argument{}.", call.word, usage,
                                         call.children.size(), call.children.size() == 1 ? "" : "s")};
}

void Script::read(const Statement& statement) {
    using enum Statement::Kind;
    const Node& head = statement.head;
    Origins origins = statement.value ? read(*statement.value) : Origins{true, {}};
    for (const Node& extent : statement.extents) read(extent);
    for (const auto* bound : {&statement.lower, &statement.upper}) {
        if (*bound) read(**bound);
    }
    if (statement.kind == target) return;
    if (statement.kind != tilde) {
        if (known_.emplace(head.word, origins).second) return;
        throw Fault{
            head.offset,
            fmt::format(R"("{}" has been used before this definition. Define it first, or choose another name.)",
                        head.word)};
    }
    load(head, head.word);
    for (const Node& argument : head.children) read(argument);
    if (origins.has_parameter || !origins.first_variable) return;
    Demand::Variable& variable = variables[*origins.first_variable];
    if (!lines_.emplace(variable.name, &statement).second) return;
    using enum Demand::Response;
    const Domain domain = distribution(head.word)->signature()[0].domain;
    const bool is_bare = statement.value->kind == Node::Kind::name && statement.value->word == variable.name;
    variable.response = !is_bare                     ? any
                        : domain == Domain::binary   ? binary
                        : domain == Domain::category ? classes
                                                     : number;
}

Script::Origins Script::read(const Node& node) {
    if (node.kind == Node::Kind::name) {
        const auto [found, is_new] = known_.emplace(node.word, Origins{false, variables.size()});
        if (is_new) variables.push_back({node.word});
        return found->second;
    }
    Origins origins;
    for (const Node& child : node.children) {
        const Origins more = read(child);
        origins = {origins.has_parameter || more.has_parameter,
                   origins.first_variable ? origins.first_variable : more.first_variable};
    }
    if (node.kind != Node::Kind::call) return origins;

    const std::string& name = node.word;
    const std::size_t count = node.children.size();
    if (name == "levels") {
        const bool is_column = count == 1 && origins.first_variable && node.children[0].kind == Node::Kind::name &&
                               node.children[0].word == variables[*origins.first_variable].name;
        if (!is_column) throw Fault{node.offset, "levels takes the name of one column of the data."};
        variables[*origins.first_variable].has_levels = true;
    } else if (name.ends_with("_lpdf") || name.ends_with("_lpmf")) {
        load(node, name.substr(0, name.size() - 5));
    } else if (const auto found = builtins().find(name); found == builtins().end()) {
        std::vector<std::string> names{"levels"};
        for (const auto& [known, builtin] : builtins()) {
            if (std::isalpha(static_cast<unsigned char>(known[0])) != 0) names.push_back(known);
        }
        const bool is_distribution = std::ranges::count(owner_.origin->names(Distribution::kind), name) > 0;
        throw Fault{node.offset,
                    fmt::format(R"("{}" is not a known function.{})", name,
                                is_distribution ? fmt::format(" Its log density is {}_lpdf(y | ...).", name)
                                                : suggest(name, names))};
    } else if (const Builtin& builtin = found->second; count < builtin.fewest || count > builtin.most) {
        throw Fault{node.offset, fmt::format("{} takes {}{} argument{}, and has {}.", name,
                                             builtin.most > builtin.fewest ? "at least " : "", builtin.fewest,
                                             builtin.fewest == 1 ? "" : "s", count)};
    }
    return origins;
}

}  // namespace steinlab::formula
