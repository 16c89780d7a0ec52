#include "constraint.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

namespace steinlab::formula {
namespace {

using enum Statement::Form;

/// Columns [first, first + count) of the last axis.
Expression columns(Operand x, Index first, Index count) {
    Shape shape = x.shape();
    shape.back() = count;
    std::vector<Index> places(element_count(shape));
    for (Index e = 0; e < std::ssize(places); ++e) places[e] = e / count * x.shape().back() + first + e % count;
    return gather(x, std::move(places), shape);
}

/// With a 0 after each row.
Expression padded(Operand x) {
    Shape shape = x.shape();
    const Index width = shape.back()++;
    std::vector<Index> places(element_count(shape));
    for (Index e = 0; e < std::ssize(places); ++e)
        places[e] = e % (width + 1) == width ? x.size() : e - e / (width + 1);
    return gather(concatenate(std::array<Expression, 2>{x, 0}), std::move(places), shape);
}

}  // namespace

Constraint::Constraint(Shape shape, Statement::Form form, std::optional<Expression> lower,
                       std::optional<Expression> upper)
    : shape_(std::move(shape)), form_(form), lower_(std::move(lower)), upper_(std::move(upper)) {
    if (form == simplex && (lower_ || upper_)) throw InputError("a simplex takes no bounds.");
    if (form == simplex && (shape_.empty() || shape_.back() < 2))
        throw InputError("a simplex needs a size of at least 2, as in p[3].");
    if (form == ordered && (shape_.size() != 1 || shape_[0] < 2))
        throw InputError("ordered needs a vector of at least 2, as in c[3].");
    for (auto* bound : {&lower_, &upper_}) {
        if (!*bound) continue;
        if (form == ordered && (*bound)->size() > 1)
            throw InputError("the bound of an ordered vector must be one number.");
        if (!all_finite((*bound)->values())) throw InputError("a bound must be finite.");
        *bound = (*bound)->size() == 1 ? reshape(**bound, {}) : broadcast(**bound, shape_);
    }
    if (lower_ && upper_ && std::ranges::count((*lower_ < *upper_).values(), 0) > 0)
        throw InputError("the lower bound must be below the upper.");
}

Shape Constraint::free_shape() const {
    Shape shape = shape_;
    if (form_ == simplex) --shape.back();
    return shape;
}

Constraint::Mapped Constraint::constrain(Operand free) const {
    if (form_ == simplex) {
        const Expression logs = log_softmax(padded(free));
        return {exp(logs), sum(logs)};
    }
    // An ordered vector is its first element and the logs of its gaps. The maps to the bounds all keep the order.
    Mapped inner{free, 0};
    if (form_ == ordered) {
        const Expression log_gaps = columns(free, 1, free.size() - 1);
        inner = {cumulative_sum(concatenate(std::array{columns(free, 0, 1), exp(log_gaps)})), sum(log_gaps)};
    }
    const Expression& x = inner.value;
    if (lower_ && upper_) {
        const Expression width = *upper_ - *lower_;
        return {*lower_ + width * sigmoid(x), inner.log_jacobian + sum(log(width) - log1p_exp(x) - log1p_exp(-x))};
    }
    if (lower_) return {*lower_ + exp(x), inner.log_jacobian + sum(x)};
    if (upper_) return {*upper_ - exp(-x), inner.log_jacobian - sum(x)};
    return inner;
}

Expression Constraint::unconstrain(Operand value) const {
    const Index last = shape_.empty() ? 0 : shape_.back() - 1;
    if (form_ == simplex) return log(columns(value, 0, last)) - log(columns(value, last, 1));
    const Expression x =
        !lower_ && !upper_ ? value : (lower_ ? log(value - *lower_) : 0) - (upper_ ? log(*upper_ - value) : 0);
    if (form_ != ordered) return x;
    return concatenate(std::array{columns(x, 0, 1), log(columns(x, 1, last) - columns(x, 0, last))});
}

}  // namespace steinlab::formula
