#include "forecaster.hpp"

#include <steinlab/program.hpp>

#include <fmt/format.h>

namespace steinlab::formula {

std::vector<Expression> bind_values(const Script& script, Scope& scope, Operand values) {
    std::vector<Expression> coordinates;
    Index used = 0;
    for (const Statement& statement : script.statements) {
        if (statement.kind == Statement::Kind::let || statement.kind == Statement::Kind::report)
            scope.define(statement);
        if (statement.kind != Statement::Kind::param) continue;
        const Constraint constraint = scope.constraint(statement);
        const Expression value = slice(values, used, constraint.shape());
        used += value.size();
        scope.define(statement.head.word, {value});
        coordinates.push_back(constraint.unconstrain(value));
    }
    return coordinates;
}

Forecaster::Forecaster(const Script& script, const Statement& line, const Data& data, Constants constants, Index width)
    : script_(script), line_(line), constants_(std::move(constants)), width_(width) {
    // Anything that is tied to the number of training rows fails to fit one of these two.
    Constants needed;
    for (const Index count : {2, 3}) {
        const std::vector<Index> rows(count, (!is_predicting(&data) ? data.training_rows : data.test_rows)[0]);
        Scope scope = scope_for(data, rows);
        outputs(scope, data, count);
        needed = std::move(scope.constants);
    }
    constants_ = std::move(needed);
    if (data.test_rows.empty()) return;
    Scope scope = scope_for(data, data.test_rows);
    outputs(scope, data, std::ssize(data.test_rows));  // so that a bad row shows before the run
}

Scope Forecaster::scope_for(const Data& data, std::span<const Index> rows) const {
    Scope scope(script_, data, rows, constants_);
    bind_values(script_, scope, Expression::input(width_));
    return scope;
}

Expression Forecaster::outputs(Scope& scope, const Data& data, Index rows) const {
    const auto classes = std::ssize(data.layout.classes);
    Law law = scope.law(line_, !is_predicting(&data) && classes == 0);
    const std::vector<Argument> signature = law.distribution.signature();
    const auto density_at = [&](double outcome) {
        law.values[0] = outcome;
        return law.distribution.log_density(law.values);
    };
    return at(line_.head, [&] {
        std::vector<Expression> columns;
        if (signature[0].domain == Domain::binary && classes == 2) {
            const Expression of_one = density_at(1);
            columns.push_back(of_one - density_at(0));
        } else if (classes > 0) {
            if (law.values.back().shape().back() != classes)
                throw InputError(fmt::format("the data have {} classes, and this line has {}.", classes,
                                             law.values.back().shape().back()));
            for (Index c = 1; c <= classes; ++c) columns.push_back(density_at(static_cast<double>(c)));
        } else {
            if (std::ranges::any_of(signature, &Argument::rank))
                throw InputError("its rows cannot be drawn one by one.");
            columns = {!is_predicting(&data) ? law.distribution.log_density(law.values) : 0,
                       law.distribution.mean(law.values)};
            columns.insert(columns.end(), law.values.begin() + 1, law.values.end());
        }
        for (Expression& column : columns) {
            for (const auto& [holds, rule] : law.conditions) {
                if (holds.shape().empty() || holds.shape() == Shape{rows})
                    column = where(holds, column, &column == columns.data() && classes == 0 ? -HUGE_VAL : NAN);
            }
            column = broadcast(column, {rows});
        }
        return transpose(reshape(concatenate(columns), {std::ssize(columns), rows}));
    });
}

Predictions Forecaster::predict(View<const double> members, const Data& data, std::span<const Index> rows,
                                Detail detail) const {
    const Distribution& distribution = *script_.distribution(line_.head.word);
    const std::vector<Argument> signature = distribution.signature();
    const Index classes = std::ssize(data.layout.classes);
    Ensemble ensemble{Likelihood::categorical, members.rows, classes, {}, {}, 64};
    std::vector<double> observed(data.responses.size());
    if (classes == 0) {
        ensemble.likelihood = Likelihood::gaussian;
        ensemble.outputs = std::ssize(signature) + 1;
        ensemble.draw = [&](Random& random, View<const double> arguments, View<double> values) {
            distribution.draw_many(random, arguments, values);
        };
        ensemble.observed = observed;
        const Expression left = !is_predicting(&data) ? scope_for(data, rows).evaluate(*line_.value).x : 0;
        for (Index i = 0; i < left.size(); ++i) observed[rows[i]] = left.values()[i];
    } else if (signature[0].domain == Domain::binary) {
        ensemble.likelihood = Likelihood::bernoulli;
        ensemble.outputs = 1;
    }
    ensemble.evaluate = [&](std::span<const Index> part, View<double> result) {
        thread_local Matrix<double> by_member;
        Scope scope = scope_for(data, part);
        const Index width = ensemble.outputs;
        Program({outputs(scope, data, result.rows)})
            .run(members, {by_member.resize(members.rows, result.rows * width)});
        for (Index m = 0; m < members.rows; ++m) {
            for (Index r = 0; r < result.rows; ++r) std::copy_n(&by_member(m, r * width), width, &result(r, m * width));
        }
    };
    Predictions predictions = steinlab::predict(ensemble, data, rows, detail);
    predictions.name = line_.value->source;
    return predictions;
}

}  // namespace steinlab::formula
