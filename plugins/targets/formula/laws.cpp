// The part of Scope that applies distributions.
#include "scope.hpp"

#include <fmt/format.h>

namespace steinlab::formula {
namespace {

/// The axes that broadcast.
Shape leading(Operand value, const Argument& argument) {
    return {value.shape().begin(), value.shape().end() - argument.rank};
}

}  // namespace

void Scope::require(Operand holds, const Node& node, const Value& value, const std::string& rule) const {
    const auto flags = holds.values();
    const Index place = std::ranges::find(flags, 0) - flags.begin();
    if (place == std::ssize(flags)) return;
    const std::string where = value.by_row && holds.rank() > 0
                                  ? fmt::format(" in row {}", rows_[place * std::ssize(rows_) / holds.size()] + 1)
                              : holds.size() > 1 ? fmt::format(" at element {}", place + 1)
                                                 : "";
    const bool is_shown = value.x.is_constant() && holds.size() == value.x.size();
    throw Fault{node.offset, is_shown
                                 ? fmt::format("{} is {}{}, and {}.", node.source, value.x.values()[place], where, rule)
                                 : fmt::format("{} does not fit{}: {}.", node.source, where, rule)};
}

/// The values from `first` on must lie in their domains.
Law Scope::check(const Distribution& distribution, std::span<const Node* const> nodes, const std::vector<Value>& values,
                 std::size_t first) const {
    const std::vector<Argument> signature = distribution.signature();
    Law law{distribution, {}};
    for (std::size_t k = 0; k < values.size(); ++k) {
        const auto& [name, domain, rank] = signature[k];
        const Node& node = *nodes[k];
        const Value& value = values[k];
        Expression x = value.categories && domain == Domain::category
                           ? Expression(value.x.shape(), value.categories->codes)
                           : collected(value.x);
        const std::string role = fmt::format("{} of {}", k == 0 ? "the outcome" : name, distribution.origin->type);
        if (value.categories && value.categories->values.empty() && domain != Domain::category)
            throw Fault{node.offset, fmt::format("{} holds text, and {} must be a number.", node.source, role)};
        if (k > 0 && rank == 1 && x.rank() == 0 && signature[0].rank == 1)
            x = broadcast(x, {law.values[0].shape().back()});
        if (x.rank() < rank || (rank == 2 && x.rank() > 2))
            throw Fault{node.offset, fmt::format("{} must be a {}, and this is {}.", role,
                                                 rank == 1 ? "vector" : "matrix", describe(x.shape()))};
        if (is_discrete(domain) && !x.is_constant())
            throw Fault{node.offset, fmt::format("{} is a whole number, so it cannot depend on a parameter.", role)};
        law.values.push_back(x);
        if (k < first) continue;
        const std::string rule = fmt::format("{} must be {}", role, wording(domain));
        const Expression holds = at(node, [&, domain = domain] { return lies_in(domain, x); });
        require(holds, node, value, rule);
        if (!holds.is_constant()) law.conditions.emplace_back(holds, rule);
    }
    return law;
}

Law Scope::law(const Statement& statement, bool has_outcome) {
    const Node& head = statement.head;
    const Distribution& distribution = *script_.distribution(head.word);
    std::vector<const Node*> nodes{&*statement.value};
    std::vector<Value> values{has_outcome ? evaluate(*nodes[0]) : Value{0}};
    for (const Node& child : head.children) values.push_back(evaluate(*nodes.emplace_back(&child)));
    Law law = check(distribution, nodes, values, has_outcome ? 0 : 1);
    if (!has_outcome) return law;

    // An argument with more elements than the outcome would count the outcome several times.
    const std::vector<Argument> signature = distribution.signature();
    const Shape outcomes = leading(law.values[0], signature[0]);
    for (std::size_t k = 1; k < values.size(); ++k) {
        const Shape shape = leading(law.values[k], signature[k]);
        const bool fits =
            shape.size() <= outcomes.size() && std::equal(shape.rbegin(), shape.rend(), outcomes.rbegin(),
                                                          [](Index a, Index b) { return a == 1 || a == b; });
        if (fits || element_count(shape) == 1) continue;
        throw Fault{nodes[k]->offset,
                    fmt::format("{} is {}, which does not fit {}, {}.{}", signature[k].name,
                                describe(law.values[k].shape()), nodes[0]->source, describe(law.values[0].shape()),
                                shape.size() == 2 ? " The matrix product is written @." : "")};
    }
    const Expression possible = at(head, [&] { return distribution.support(law.values); });
    const std::string rule = fmt::format("the outcome must be one that {} can give with these arguments", head.word);
    require(possible, *nodes[0], values[0], rule);
    if (!possible.is_constant()) law.conditions.emplace_back(possible, rule);
    return law;
}

/// Element by element: −∞ for an outcome that is impossible, and NaN for arguments that are.
Expression Scope::log_density(const Node& node, const std::vector<Value>& arguments) const {
    const Distribution& distribution = *script_.distribution(node.word);
    std::vector<const Node*> nodes;
    for (const Node& child : node.children) nodes.push_back(&child);
    const Law law = check(distribution, nodes, arguments, 1);
    const Expression possible =
        lies_in(distribution.signature()[0].domain, law.values[0]) * distribution.support(law.values);
    Expression result = distribution.log_density(law.values);
    if (!possible.is_constant() || std::ranges::count(possible.values(), 0) > 0)
        result = where(possible, result, -HUGE_VAL);
    // Multiplying carries the NaN into the gradient too.
    for (const auto& [holds, rule] : law.conditions)
        result = result * where(equal(sum(holds), static_cast<double>(holds.size())), 1, NAN);
    return result;
}

}  // namespace steinlab::formula
