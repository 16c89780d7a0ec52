// Long arrays that are linear in a few unknowns, A θ, as most regressions are.
#include "operation.hpp"

#include <Eigen/QR>

namespace steinlab {
namespace {

constexpr Index most_columns = 200;
constexpr Index fewest_rows = 32;
constexpr Index block_rows = 512;

/// A sum of terms weight ⊙ source, where a source is a number, a gather from a short array, or a constant matrix
/// times a short vector.
struct LinearForm {
    struct Term {
        Expression weight;
        std::shared_ptr<const Operation> source;
        Index first_column;
    };
    std::vector<Term> terms;
    /// θ. Its first element is 1, for the constant terms.
    std::vector<Expression> unknowns{1};
    Index columns = 1;
    /// The terms of other forms.
    std::vector<Expression> rest;
    bool takes_numbers_only = false;
    int budget = 2000;

    void add(Operand weight, Operand x) {
        const Operation& operation = *x.operation();
        const Function* function = operation.function;
        if (x.is_constant()) return terms.push_back({weight * x, nullptr, 0});
        if (--budget < 0 || (x.size() > 1 && operation.operands.empty())) return rest.push_back(weight * x);
        if (x.size() == 1) return add_term(weight, nullptr, x);
        const Expression a = operation.operand(0);
        const Expression b = operation.operand(std::ssize(operation.operands) - 1);
        if (operation.code == Code::spread) return add(weight, a);
        const bool is_product = operation.code == Code::product && a.is_constant() && operation.cols == 1;
        if ((operation.code == Code::gather || is_product) && !takes_numbers_only)
            return add_term(weight, x.operation(), b);
        if (function == arithmetic.negate) return add(-weight, a);
        if (function == arithmetic.add || function == arithmetic.subtract) {
            add(weight, a);
            return add(function == arithmetic.add ? weight : -weight, b);
        }
        if (function == arithmetic.multiply && a.is_constant()) return add(weight * a, b);
        if (function == arithmetic.multiply && b.is_constant()) return add(weight * b, a);
        rest.push_back(weight * x);
    }

    void add_term(Operand weight, std::shared_ptr<const Operation> source, Operand unknown) {
        terms.push_back({weight, std::move(source), columns});
        unknowns.push_back(unknown);
        columns += unknown.size();
    }

    /// Adds rows [first, first + block.rows()) of A.
    template <class Block>
    void fill(Index first, Block block) const {
        for (const auto& [weight, source, column] : terms) {
            const auto weights = weight.values();
            for (Index i = 0; i < block.rows(); ++i) {
                const double factor = weights[weights.size() == 1 ? 0 : first + i];
                if (!source || source->code == Code::gather) {
                    block(i, column + (source ? (*source->places)[first + i] : 0)) += factor;
                    continue;
                }
                const Index width = source->operands[1]->size;
                const double* row = &source->operands[0]->values[(first + i) * width];
                for (Index k = 0; k < width; ++k) block(i, column + k) += factor * row[k];
            }
        }
    }
};

}  // namespace

Expression collected(Operand x) {
    if (x.size() < fewest_rows || x.is_constant()) return x;
    LinearForm form;
    form.takes_numbers_only = true;
    form.add(1, flat(x.operation()));
    if (form.columns < 4 || form.columns > max_elements / x.size()) return x;
    std::vector<double> values(x.size() * form.columns);
    Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>> a(values.data(), x.size(),
                                                                                         form.columns);
    for (Index first = 0; first < x.size(); first += block_rows)
        form.fill(first, a.middleRows(first, std::min(block_rows, x.size() - first)));
    Expression result = product(Expression({x.size(), form.columns}, std::move(values)), concatenate(form.unknowns));
    for (const Expression& term : form.rest) result = result + term;
    return reshape(result, x.shape());
}

/// ‖A θ‖² equals ‖R θ‖², with R from the QR decomposition of A. That takes the rows out of every later evaluation.
std::optional<Expression> reduced_squares(Operand x) {
    if (x.size() < fewest_rows) return std::nullopt;
    LinearForm form;
    form.add(1, flat(x.operation()));
    // R has columns²/2 numbers to apply for each point; the rows that it replaces cost several operations each.
    if (!form.rest.empty() || form.columns > most_columns || 2 * form.columns > x.size() ||
        form.columns * form.columns > 8 * x.size() * std::ssize(form.terms))
        return std::nullopt;

    const Index m = form.columns;
    Eigen::MatrixXd r = Eigen::MatrixXd::Zero(m, m);
    for (Index first = 0; first < x.size(); first += block_rows) {
        Eigen::MatrixXd stacked = Eigen::MatrixXd::Zero(m + std::min(block_rows, x.size() - first), m);
        stacked.topRows(m) = r;
        form.fill(first, stacked.bottomRows(stacked.rows() - m));
        const Eigen::HouseholderQR<Eigen::Ref<Eigen::MatrixXd>> in_place(stacked);
        r = stacked.topRows(m).triangularView<Eigen::Upper>();
    }
    r.transposeInPlace();
    const Expression residuals =
        product(Expression({m, m}, {r.data(), r.data() + r.size()}), concatenate(form.unknowns));
    return record(Operation(Code::sum, 1), {square(residuals)}, {});
}

}  // namespace steinlab
