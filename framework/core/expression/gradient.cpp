// Reverse mode. The derivative is one more expression, so it is simplified and compiled like any other.
#include "operation.hpp"

#include <numeric>
#include <unordered_map>
#include <utility>

namespace steinlab {
namespace {

/// What has flowed back to an operation. A number stands for that value in every element.
struct Adjoint {
    std::optional<Expression> whole;
    /// From its slices, to be put together in one go.
    std::vector<Expression> parts;
    std::vector<Index> firsts;

    void add(Operand more) { whole = whole ? *whole + flat(more.operation()) : flat(more.operation()); }

    std::optional<Expression> total(Index size) {
        if (!parts.empty()) add(join(parts, firsts, size));
        return whole;
    }
};

/// An array as a number times the rest. The number can wait until the array has been summed.
struct Factored {
    Expression factor = 1;
    Expression rest;

    explicit Factored(Operand x) : rest(x) {
        const Operation& operation = *x.operation();
        const Function* function = operation.function;
        const bool is_product = function == arithmetic.multiply || function == arithmetic.weighted;
        if (x.size() == 1) {
            factor = std::exchange(rest, 1);
        } else if (function == arithmetic.negate) {
            factor = -1;
            rest = operation.operand(0);
        } else if (is_product && (operation.operands[0]->size == 1 ||
                                  (function == arithmetic.multiply && operation.operands[1]->size == 1))) {
            const Index first = operation.operands[0]->size == 1 ? 0 : 1;
            factor = operation.operand(first);
            rest = operation.operand(1 - first);
        }
    }
};

Expression reversed(Operand x) {
    std::vector<Index> places(x.size());
    std::iota(places.rbegin(), places.rend(), 0);
    return gather(x, std::move(places), x.shape());
}

/// The lower triangle, with its diagonal times `share`.
Expression lower_part(Operand matrix, double share) {
    const Index n = matrix.shape()[0];
    std::vector<double> mask(n * n);
    for (Index i = 0; i < n; ++i) *std::fill_n(&mask[i * n], i, 1.0) = share;
    return weighted(Expression({n, n}, std::move(mask)), matrix);
}

/// L⁻ᵀ b. Reversing the rows and columns of Lᵀ makes it lower triangular.
Expression solve_upper(Operand lower, Operand b) {
    return reversed(solve_lower(reversed(transpose(lower)), reversed(b)));
}

class Sweep {
public:
    Adjoint& of(const std::shared_ptr<const Operation>& operation) { return adjoints_[operation.get()]; }

    void pull(const Expression& result, Operand adjoint) {
        const Operation& operation = *result.operation();
        if (operation.code == Code::map) return pull_map(operation, result, adjoint);
        if (operation.code == Code::sum) return of(operation.operands[0]).add(adjoint);
        const Expression full = broadcast(adjoint, {operation.size});
        const Factored parts(adjoint);
        const Expression rest = broadcast(parts.rest, {operation.size});
        Adjoint& first = of(operation.operands[0]);
        const Index first_size = operation.operands[0]->size;
        const auto& places = operation.places;
        switch (operation.code) {
            case Code::spread:
                return first.add(sum(full));
            case Code::slice:
                first.parts.push_back(full);
                return first.firsts.push_back(places->front());
            case Code::join:
                for (std::size_t i = 0; i < places->size(); ++i)
                    of(operation.operands[i]).add(slice(full, (*places)[i], {operation.operands[i]->size}));
                return;
            case Code::gather:
                return first.add(weighted(parts.factor, scatter(rest, places, first_size)));
            case Code::scatter:
                return first.add(adjoint.size() == 1 ? adjoint : gather(full, *places, {first_size}));
            case Code::scatter_max: {
                const Expression wins = equal(operation.operand(0), gather(result, *places, {first_size}));
                const Expression shares = full / scatter(wins, places, operation.size);
                return first.add(weighted(wins, gather(shares, *places, {first_size})));
            }
            case Code::cumulate:
                return first.add(reversed(cumulative_sum(reversed(full))));
            case Code::product:
                if (const Expression a = operation.operand(0); a.is_constant())
                    return of(operation.operands[1])
                        .add(weighted(parts.factor, coproduct(a, rest, operation.size / operation.cols)));
                [[fallthrough]];
            default:
                return pull_matrix(operation, result, reshape(full, {operation.size / operation.cols, operation.cols}));
        }
    }

private:
    void pull_map(const Operation& operation, Operand result, Operand adjoint) {
        std::vector<Expression> operands;
        for (const auto& operand : operation.operands) operands.push_back(flat(operand));
        for (Index k = 0; k < std::ssize(operands); ++k) {
            if (operands[k].is_constant()) continue;
            const Expression slope = operation.function->slope(k, operands, result);
            if (slope.size() == 1 && slope.is_constant() && slope.values()[0] == 0) continue;
            // Where nothing flows back, an infinite slope (in the branch that `where` left, say) must not matter.
            const Factored outer(adjoint);
            const Factored inner(slope);
            const Expression share = weighted(weighted(outer.factor, inner.factor), weighted(outer.rest, inner.rest));
            const bool is_spread = operands[k].size() < operation.size;
            of(operation.operands[k])
                .add(!is_spread          ? share
                     : share.size() == 1 ? share * static_cast<double>(operation.size)
                                         : sum(share));
        }
    }

    void pull_matrix(const Operation& operation, Operand flat_result, Operand adjoint) {
        const Index rows = adjoint.shape()[0];
        const Expression result = reshape(flat_result, adjoint.shape());
        const Expression a = reshape(operation.operand(0), {rows, operation.operands[0]->size / rows});
        Adjoint& first = of(operation.operands[0]);
        if (operation.code == Code::cholesky) {  // Murray (2016), for a matrix that is read in its lower triangle
            const Expression middle = lower_part(product(transpose(result), lower_part(adjoint, 1)), 0.5);
            const Expression s = solve_upper(result, transpose(solve_upper(result, middle)));
            return first.add(lower_part(s + transpose(s), 0.5));
        }
        Adjoint& second = of(operation.operands[1]);
        if (operation.code == Code::solve) {
            const Expression by_b = solve_upper(a, adjoint);
            second.add(by_b);
            return first.add(-lower_part(product(by_b, transpose(result)), 1));
        }
        second.add(product(transpose(a), adjoint));
        first.add(product(adjoint, transpose(reshape(operation.operand(1), {a.shape()[1], operation.cols}))));
    }

    std::unordered_map<const Operation*, Adjoint> adjoints_;
};

}  // namespace

Expression gradient(Operand value, Operand input) {
    const auto order = in_order({&value, 1});
    Sweep sweep;
    sweep.of(value.operation()).add(1);
    for (Index k = std::ssize(order) - 1; k >= 0; --k) {
        if (order[k]->operands.empty()) continue;
        if (const auto adjoint = sweep.of(order[k]).total(order[k]->size)) sweep.pull(flat(order[k]), *adjoint);
    }
    return broadcast(sweep.of(input.operation()).total(input.size()).value_or(0), input.shape());
}

}  // namespace steinlab
