// The graph behind expressions. Its arrays are flat: shapes live in the Expression.
#pragma once

#include <steinlab/expression.hpp>

#include <optional>

namespace steinlab {

struct Operation {
    enum class Code {
        constant,     // `values`
        input,        // the point
        map,          // `function` of operands that have this size or one element
        spread,       // a constant, or a single element, in every lane of every element
        slice,        // the operand from places[0] on
        join,         // zeros, with operand i added from places[i] on
        gather,       // the operand at `places`
        scatter,      // zeros, with the operand added at `places`
        scatter_max,  // the largest of the operand's elements for each place
        sum,
        cumulate,
        product,    // a b, where b has `cols` columns; only a can be constant
        coproduct,  // aᵀ b, for a constant a
        cholesky,   // of `cols` columns
        solve,      // L⁻¹ b, where b has `cols` columns
    };

    Code code;
    Index size;
    /// Mutable so that the destructor can take a long chain apart without recursion.
    mutable std::vector<std::shared_ptr<const Operation>> operands{};
    std::vector<double> values{};
    std::shared_ptr<const std::vector<Index>> places{};
    const Function* function = nullptr;
    Index cols = 1;

    Operation(Code what, Index elements) : code(what), size(elements) {}
    Operation(Operation&&) = default;
    ~Operation();

    /// As a vector, or as a number if it has one element.
    Expression operand(Index which) const;
};

using Code = Operation::Code;

/// Completes the operation with these operands, and works it out if they are all constant.
Expression record(Operation operation, const std::vector<Expression>& operands, Shape shape);
Expression flat(std::shared_ptr<const Operation> operation);
/// An InputError past `max_elements`.
Index checked_size(const Shape& shape);

Expression scatter(Operand x, std::shared_ptr<const std::vector<Index>> places, Index size);
Expression join(const std::vector<Expression>& parts, std::vector<Index> firsts, Index size);
Expression coproduct(Operand constant, Operand b, Index rows);

/// Every operation that the roots need, each after its operands.
std::vector<std::shared_ptr<const Operation>> in_order(std::span<const Expression> roots);

/// The functions that `sum` can see through.
struct Arithmetic {
    const Function *add, *subtract, *multiply, *divide, *negate, *weighted, *square;
};
extern const Arithmetic arithmetic;

/// Σ x² from a few terms, if x is long and linear in a few numbers.
std::optional<Expression> reduced_squares(Operand x);

/// One call of an operation. Element e of an array holds `lanes` numbers, from e · lanes on.
struct Call {
    Index lanes;
    /// The elements to visit. Arrays that pass by in tiles point at the first of them.
    Index begin, end;
    const double* const* operands;
    double* result;
};
void execute(const Operation& operation, const Call& call);

/// How an operation can be cut into tiles.
struct Flow {
    /// The elements that a Call counts.
    Index extent;
    /// From which operand on they pass by in tiles, and whether the result does. The rest are needed whole.
    Index first_tiled;
    bool is_tiled;
};
Flow flow_of(const Operation& operation);

}  // namespace steinlab
