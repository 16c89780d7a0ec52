#include "posterior.hpp"

#include <fmt/format.h>

namespace steinlab::formula {
namespace {

constexpr Index most_values = 10'000'000;

/// The number of unconstrained coordinates. A size may use the shape of any name before it.
Index count_coordinates(const Script& script, Scope scope) {
    const auto is_parameter = [](const Statement& statement) { return statement.kind == Statement::Kind::param; };
    Index left = std::ranges::count_if(script.statements, is_parameter);
    if (left == 0) throw Fault{0, R"(the formula has no parameter. Declare one, as in "param mu".)"};
    Index count = 0;
    for (const Statement* statement = script.statements.data(); left > 0; ++statement) {
        if (statement->kind == Statement::Kind::let || statement->kind == Statement::Kind::report)
            scope.define(*statement);
        if (!is_parameter(*statement)) continue;
        const Constraint constraint = scope.constraint(*statement);
        scope.define(statement->head.word,
                     {reshape(Expression::input(element_count(constraint.shape())), constraint.shape())});
        count += element_count(constraint.free_shape());
        if (count > most_values)
            throw Fault{statement->head.offset, "the parameters are past the limit of 10 million."};
        --left;
    }
    return count;
}

}  // namespace

Posterior::Posterior(const Script& script, const Data* data) {
    using enum Statement::Kind;
    const Expression point = Expression::input(count_coordinates(script, Scope(script, data)));
    Scope scope(script, data);
    const bool is_whole = !is_predicting(data);
    std::vector<Expression> parameters, derived;
    std::vector<const Node*> unbounded;
    Expression spoiler;
    for (const Statement& statement : script.statements) {
        const Node& head = statement.head;
        const auto add_values = [&](Operand value, std::vector<Expression>& values, std::vector<std::string>& into) {
            if (value.size() + std::ssize(names.parameters) + std::ssize(names.derived) > most_values)
                throw Fault{head.offset, "the parameters and reported values are past the limit of 10 million."};
            values.push_back(value);
            std::ranges::move(element_names(head.word, value.shape()), std::back_inserter(into));
        };
        if (statement.kind == param) {
            const Constraint constraint = scope.constraint(statement);
            const auto [value, log_jacobian] = constraint.constrain(slice(point, dimension, constraint.free_shape()));
            add_values(value, parameters, names.parameters);
            if (is_whole) add_labels(statement, scope, std::span(names.parameters).last(value.size()));
            dimension += element_count(constraint.free_shape());
            scope.define(head.word, {value});
            add_term(log_jacobian, head.offset);
            if (!constraint.is_bounded()) unbounded.push_back(&head);
        } else if (statement.kind == let || statement.kind == report) {
            scope.define(statement);
            if (statement.kind == report && is_whole) add_values(scope.evaluate(head).x, derived, names.derived);
        } else if (!is_whole) {
            continue;
        } else if (statement.kind == target) {
            add_term(scope.evaluate(*statement.value).x, head.offset);
        } else {
            const Law law = scope.law(statement);
            for (const auto& [holds, rule] : law.conditions) {
                witnesses.push_back({where(equal(sum(holds), static_cast<double>(holds.size())), 0, NAN), head.offset,
                                     rule + ". Declare the parameter's bounds"});
                spoiler = spoiler + witnesses.back().value;
            }
            add_term(at(head, [&] { return law.distribution.log_density(law.values); }), head.offset);
        }
    }
    for (const Node* name : unbounded) {
        if (is_whole && !scope.has_read(name->word))
            throw Fault{
                name->offset,
                fmt::format(R"("{}" is never used, so its posterior is flat and cannot be sampled.)", name->word)};
    }
    score = gradient(log_density, point) + spoiler;
    log_density = log_density + spoiler;
    parameters.insert(parameters.end(), derived.begin(), derived.end());
    reported = concatenate(parameters);
    constants = std::move(scope.constants);
}

void Posterior::add_term(Operand term, std::size_t offset) {
    const Expression total = sum(term);
    if (!all_finite(total.values()))
        throw Fault{offset, fmt::format("this line adds {} to the log density, whatever the parameters are.",
                                        total.values()[0])};
    witnesses.push_back({total, offset, "this line's log density is not finite"});
    log_density = log_density + total;
}

/// The elements of `param alpha[levels(county)]` stand for the counties.
void Posterior::add_labels(const Statement& statement, Scope& scope, std::span<const std::string> elements) {
    if (statement.extents.empty() || statement.extents[0].kind != Node::Kind::call ||
        statement.extents[0].word != "levels")
        return;
    const auto groups = scope.evaluate(statement.extents[0].children[0]).categories;
    for (std::size_t e = 0; groups && e < elements.size(); ++e)
        names.labels[elements[e]] = groups->levels[e * groups->levels.size() / elements.size()];
}

}  // namespace steinlab::formula
