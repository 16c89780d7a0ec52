#pragma once

#include "syntax.hpp"

#include <steinlab/expression.hpp>

namespace steinlab::formula {

/// The map between a parameter and its unconstrained coordinates (docs/formulas.md).
class Constraint {
public:
    /// A combination that makes no sense is an InputError.
    Constraint(Shape shape, Statement::Form form, std::optional<Expression> lower, std::optional<Expression> upper);

    const Shape& shape() const { return shape_; }
    Shape free_shape() const;
    /// Whether a flat prior on it is proper.
    bool is_bounded() const { return form_ == Statement::Form::simplex || (lower_ && upper_); }

    struct Mapped {
        Expression value;
        Expression log_jacobian;
    };
    Mapped constrain(Operand free) const;
    Expression unconstrain(Operand value) const;

private:
    Shape shape_;
    Statement::Form form_;
    std::optional<Expression> lower_, upper_;
};

}  // namespace steinlab::formula
