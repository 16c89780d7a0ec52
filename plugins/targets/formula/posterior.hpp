#pragma once

#include "scope.hpp"

#include <steinlab/target.hpp>

namespace steinlab::formula {

/// A formula's log density and reported values, as expressions of the unconstrained point.
struct Posterior {
    /// In `steinlab predict` it holds the parameters alone.
    Posterior(const Script& script, const Data* data);

    Index dimension = 0;
    Expression log_density, score, reported;
    Target::Names names;
    Constants constants;

    /// Something that is not finite where the log density fails, and why.
    struct Witness {
        Expression value;
        std::size_t offset;
        std::string cause;
    };
    std::vector<Witness> witnesses;

private:
    void add_term(Operand term, std::size_t offset);
    void add_labels(const Statement& statement, Scope& scope, std::span<const std::string> elements);
};

}  // namespace steinlab::formula
