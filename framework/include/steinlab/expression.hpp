// Arithmetic on arrays that is recorded rather than done, so that it can be differentiated and run on many points at
// once (program.hpp). Whatever depends on constants alone is worked out on the spot.
//
// Operations are elementwise unless they say otherwise, and broadcast as in NumPy. Shapes that do not fit are an
// InputError.
#pragma once

#include <steinlab/simd.hpp>

#include <array>
#include <memory>
#include <string>

namespace steinlab {

struct Operation;

/// The most elements in one array.
inline constexpr Index max_elements = Index{1} << 28;

/// An immutable array, row-major and cheap to copy.
class STEINLAB_API Expression {
public:
    Expression(double value = 0);
    Expression(Shape shape, std::vector<double> values);
    Expression(std::shared_ptr<const Operation> operation, Shape shape);
    /// A vector that a Program is given for each point.
    static Expression input(Index size);

    const Shape& shape() const { return shape_; }
    Index rank() const { return std::ssize(shape_); }
    Index size() const { return element_count(shape_); }
    /// Empty if it depends on an input.
    std::span<const double> values() const;
    bool is_constant() const { return !values().empty(); }
    const std::shared_ptr<const Operation>& operation() const { return operation_; }

private:
    std::shared_ptr<const Operation> operation_;
    Shape shape_;
};

using Operand = const Expression&;

/// ∇ of the sum of `value` by `input`, in reverse mode.
STEINLAB_API Expression gradient(Operand value, Operand input);

// Arithmetic. A condition is 1 where it holds and 0 elsewhere.
STEINLAB_API Expression operator+(Operand a, Operand b);
STEINLAB_API Expression operator-(Operand a, Operand b);
STEINLAB_API Expression operator*(Operand a, Operand b);
STEINLAB_API Expression operator/(Operand a, Operand b);
STEINLAB_API Expression operator-(Operand x);
STEINLAB_API Expression operator<(Operand a, Operand b);
STEINLAB_API Expression operator<=(Operand a, Operand b);
STEINLAB_API Expression operator>(Operand a, Operand b);
STEINLAB_API Expression operator>=(Operand a, Operand b);
STEINLAB_API Expression equal(Operand a, Operand b);
STEINLAB_API Expression where(Operand condition, Operand then, Operand otherwise);
/// weight · x, and 0 where the weight is 0 even if x is not finite: for terms such as y log p.
STEINLAB_API Expression weighted(Operand weight, Operand x);

STEINLAB_API Expression abs(Operand x);
STEINLAB_API Expression floor(Operand x);
STEINLAB_API Expression square(Operand x);
STEINLAB_API Expression sqrt(Operand x);
STEINLAB_API Expression pow(Operand base, Operand power);
STEINLAB_API Expression exp(Operand x);
STEINLAB_API Expression expm1(Operand x);
STEINLAB_API Expression log(Operand x);
STEINLAB_API Expression log1p(Operand x);
/// log(1 − x)
STEINLAB_API Expression log1m(Operand x);
STEINLAB_API Expression sin(Operand x);
STEINLAB_API Expression cos(Operand x);
STEINLAB_API Expression atan(Operand x);
STEINLAB_API Expression tanh(Operand x);
STEINLAB_API Expression erfc(Operand x);
STEINLAB_API Expression sigmoid(Operand x);
/// log(1 + eˣ)
STEINLAB_API Expression log1p_exp(Operand x);
/// log(eᵃ + eᵇ)
STEINLAB_API Expression log_sum_exp(Operand a, Operand b);
/// For x > 0.
STEINLAB_API Expression lgamma(Operand x);
/// log Γ(x + n) − log Γ(x), which keeps its digits for a large x.
STEINLAB_API Expression log_rising(Operand x, Operand n);
STEINLAB_API Expression log_beta(Operand a, Operand b);
STEINLAB_API Expression log_choose(Operand n, Operand k);

// Rearranging. Places count from 0 in the flat array.
STEINLAB_API Expression reshape(Operand x, Shape shape);
STEINLAB_API Shape broadcast_shape(const Shape& a, const Shape& b);
STEINLAB_API Expression broadcast(Operand x, const Shape& shape);
STEINLAB_API Expression gather(Operand x, std::vector<Index> places, Shape shape);
/// The elements from `first` on.
STEINLAB_API Expression slice(Operand x, Index first, Shape shape);
/// All their elements, as one vector.
STEINLAB_API Expression concatenate(std::span<const Expression> parts);
/// A vector broadcasts as a row, so its transpose is a column.
STEINLAB_API Expression transpose(Operand x);

// Of all elements.
STEINLAB_API Expression sum(Operand x);
STEINLAB_API Expression max(Operand x);

// Along the last axis. The first three drop it, and `by_row` puts it back with an extent of 1.
STEINLAB_API Expression row_sums(Operand x);
STEINLAB_API Expression row_maxima(Operand x);
STEINLAB_API Expression log_sum_exp(Operand x);
STEINLAB_API Expression by_row(Operand x);
STEINLAB_API Expression log_softmax(Operand x);
/// Of a vector.
STEINLAB_API Expression cumulative_sum(Operand x);

// Linear algebra, on matrices and vectors.
STEINLAB_API Expression product(Operand a, Operand b);
/// The same values, with terms such as `b * x + c * z` of constant x and z gathered into one product, which is faster.
STEINLAB_API Expression collected(Operand x);
STEINLAB_API Expression identity(Index size);
STEINLAB_API Expression diagonal(Operand matrix);
/// The lower factor, from the lower triangle; NaN unless the matrix is positive definite.
STEINLAB_API Expression cholesky(Operand matrix);
/// L⁻¹ b for a lower triangular L.
STEINLAB_API Expression solve_lower(Operand lower, Operand b);

/// `a number`, `a vector of 3`, `a 2×3 matrix`.
STEINLAB_API std::string describe(const Shape& shape);

/// What `elementwise` makes of its arguments.
struct Function {
    void (*apply)(Index count, const double* const* operands, double* result);
    Expression (*slope)(Index which, std::span<const Expression> operands, Operand result);
};
STEINLAB_API Expression apply(const Function& function, std::vector<Expression> operands);

template <class Value, class Slopes, std::size_t... Which>
constexpr Function make_function(Value /*value*/, Slopes /*slopes*/, std::index_sequence<Which...> /*operands*/) {
    return {[](Index count, const double* const* operands, double* result) {
                const std::array from{operands[Which]...};
                vector_for(count, [=](Index i) { result[i] = Value()(from[Which][i]...); });
            },
            [](Index which, std::span<const Expression> operands, Operand result) {
                return std::array<Expression, sizeof...(Which)>{Slopes()(operands[Which]..., result)}[which];
            }};
}

/// A function of your own, from two lambdas without captures. `value` maps numbers to a number, as the body of a
/// `vector_for`. `slopes` maps the operands and the result, as expressions, to the derivative, or to an array of them.
template <class Value, class Slopes, class... Operands>
Expression elementwise(Value /*value*/, Slopes /*slopes*/, const Operands&... operands) {
    static constexpr Function function = make_function(Value(), Slopes(), std::index_sequence_for<Operands...>());
    return apply(function, {operands...});
}

}  // namespace steinlab
