#pragma once

#include "scope.hpp"

#include <steinlab/predictions.hpp>

namespace steinlab::formula {

/// Predicts a table's rows from the `~` line of its response.
class Forecaster {
public:
    /// `width` is the number of parameter values. A line that cannot serve for new rows is a Fault.
    Forecaster(const Script& script, const Statement& line, const Data& data, Constants constants, Index width);

    /// Those that predictions need.
    const Constants& constants() const { return constants_; }

    /// `members` are parameter values on their own scale.
    Predictions predict(View<const double> members, const Data& data, std::span<const Index> rows, Detail detail) const;

private:
    Scope scope_for(const Data& data, std::span<const Index> rows) const;
    /// What an Ensemble wants of a member, as rows × outputs.
    Expression outputs(Scope& scope, const Data& data, Index rows) const;

    const Script& script_;
    const Statement& line_;
    Constants constants_;
    Index width_;
};

/// Gives the parameters their values from a vector of them, and defines the other names. Returns the unconstrained
/// coordinates.
std::vector<Expression> bind_values(const Script& script, Scope& scope, Operand values);

}  // namespace steinlab::formula
