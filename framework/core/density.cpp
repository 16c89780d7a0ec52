#include <steinlab/density.hpp>

namespace steinlab {

DensityProgram::DensityProgram(Operand log_density, Operand score)
    : both_({log_density, score}), log_density_({log_density}), score_({score}) {}

void DensityProgram::evaluate(const Query& query) const {
    const View<double> values(query.log_density.data(), query.points.rows, 1);
    if (query.log_density.empty()) return score_.run(query.points, {query.score});
    if (query.score.empty()) return log_density_.run(query.points, {values});
    both_.run(query.points, {values, query.score});
}

void Density::prepare(const Data* /*data*/) {
    const Expression x = Expression::input(dimension());
    const Expression total = sum(log_density(x));
    program_ = DensityProgram(total, gradient(total, x));
}

}  // namespace steinlab
