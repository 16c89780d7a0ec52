#include "metric.hpp"

#include "columns.hpp"

#include <steinlab/product.hpp>
#include <steinlab/statistics.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace steinlab {
namespace {

using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double least_sigma = 1e-6;
/// Of the widest directions, and again of the narrowest.
constexpr Index low_rank_directions = 12;

View<double> view(Dense& matrix) {
    return {matrix.data(), matrix.rows(), matrix.cols()};
}

Matrix<double> times(Factor<double> a, Factor<double> b) {
    Matrix<double> result;
    multiply(a, b,
             result.resize(a.is_transposed ? a.view.cols : a.view.rows, b.is_transposed ? b.view.rows : b.view.cols));
    return result;
}

Eigen::MatrixXd covariance(View<const double> centred) {
    const Matrix<double> gram = times(transposed(centred), centred);
    return Eigen::Map<const Dense>(gram.data, gram.rows, gram.cols) / static_cast<double>(centred.rows);
}

std::vector<double> column_sds(View<const double> centred) {
    std::vector<double> sds(centred.cols);
    vector_for(centred.rows, centred.cols,
               [=, sums = sds.data()](Index i, Index k) { sums[k] += centred(i, k) * centred(i, k); });
    for (double& sd : sds) sd = std::sqrt(sd / static_cast<double>(centred.rows));
    return sds;
}

/// By Gram and Schmidt. Rows that depend on earlier ones are left out.
Matrix<double> orthonormal(Matrix<double>&& rows) {
    Eigen::Map<Dense> all(rows.data, rows.rows, rows.cols);
    Index kept = 0;
    for (Index i = 0; i < rows.rows; ++i) {
        const double length = all.row(i).norm();
        for (Index j = 0; j < kept; ++j) all.row(i) -= all.row(i).dot(all.row(j)) * all.row(j);
        if (all.row(i).norm() > 1e-6 * length) all.row(kept++) = all.row(i).normalized();
    }
    return Matrix<double>(rows.slice(0, kept));
}

/// Nearly the directions in which the points, or the scores, spread most.
Matrix<double> extreme_directions(View<const double> x, View<const double> s) {
    Matrix<double> both(2 * low_rank_directions, x.cols);
    for (const Index half : {0, 1}) {
        const View<const double> cloud = half == 0 ? x : s;
        Matrix<double> directions = thinned(cloud, low_rank_directions);
        for (int round = 0; round < 3 && directions.rows > 0; ++round)
            directions = orthonormal(times(times(directions, transposed(cloud)), cloud));
        std::ranges::copy(directions.flat(), &both(half * low_rank_directions, 0));
    }
    return orthonormal(std::move(both));
}

}  // namespace

void Metric::fit(View<const double> points, View<const double> scores, Form form) {
    std::vector<double> mean_score;
    Matrix<double> x, s;
    column_means(points, centre_);
    column_means(scores, mean_score);
    const std::vector<double> x_sds = column_sds(subtract(points, centre_, x));
    const std::vector<double> s_sds = column_sds(subtract(scores, mean_score, s));
    scales_.resize(x.cols, 1);
    least_spread_ = HUGE_VAL;
    for (Index k = 0; k < x.cols; ++k) {
        const double spread = x_sds[k] * s_sds[k];
        least_spread_ = std::min(least_spread_, spread);
        scales_[k] = x_sds[k] > 0 && std::isfinite(spread) ? x_sds[k] / std::sqrt(std::max(spread, least_sigma)) : 1;
    }
    basis_ = root_ = inverse_ = {};
    if (form == Form::diagonal || x.cols == 1) return;

    vector_for(x.rows, x.cols, [x = View(x), s = View(s), scales = scales_.data()](Index i, Index k) {
        x(i, k) /= scales[k];
        s(i, k) *= scales[k];
    });
    if (form == Form::dense) {
        fit_dense(x, s);
    } else if (const Matrix<double> basis = extreme_directions(x, s);
               basis.rows > 0 && fit_dense(times(x, transposed(basis)), times(s, transposed(basis)))) {
        basis_ = basis;
    }
}

/// With Cov x = C Cᵀ and Cᵀ (Cov s) C = V σ² Vᵀ, R = C V σ^(−1/2) Vᵀ.
bool Metric::fit_dense(View<const double> x, View<const double> s) {
    const Eigen::MatrixXd spread = covariance(x);
    const Eigen::LLT<Eigen::MatrixXd> cholesky(spread);
    Dense c = cholesky.matrixL().toDenseMatrix();
    if (cholesky.info() != Eigen::Success || !(c.diagonal().array().square() > 1e-14 * spread.diagonal().array()).all())
        return false;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(covariance(times(s, view(c))));
    if (solver.info() != Eigen::Success || !solver.eigenvalues().allFinite()) return false;
    const double floor = std::max(least_sigma * least_sigma, 1e-15 * solver.eigenvalues().maxCoeff());
    const Eigen::VectorXd root_sigma = solver.eigenvalues().cwiseMax(floor).cwiseSqrt().cwiseSqrt();
    Dense v = solver.eigenvectors();
    Dense shrunk = v * root_sigma.cwiseInverse().asDiagonal();
    root_ = times(view(c), times(view(shrunk), transposed(view(v))));
    Dense solved = Eigen::MatrixXd(cholesky.matrixU().solve(Eigen::MatrixXd(v * root_sigma.asDiagonal())));
    inverse_ = times(view(v), transposed(view(solved)));
    return true;
}

/// Each row times I + Qᵀ (matrix − I) Q, or its transpose.
void Metric::rotate(View<const double> matrix, bool transpose, View<const double> rows, View<double> result) const {
    if (basis_.rows == 0 && !is_diagonal()) return multiply(rows, {matrix, !transpose}, result);
    vector_for(rows.rows, rows.cols, [=](Index i, Index k) { result(i, k) = rows(i, k); });
    if (is_diagonal()) return;
    thread_local Matrix<double> inside, changes;
    multiply(rows, transposed(basis_), inside.resize(rows.rows, basis_.rows));
    multiply(inside, {matrix, !transpose}, changes.resize(rows.rows, basis_.rows));
    vector_for(changes.size(), [to = changes.data, from = inside.data](Index e) { to[e] -= from[e]; });
    multiply(changes, basis_, result, Write::add);
}

void Metric::push(View<const double> z, View<double> moves) const {
    rotate(root_, false, z, moves);
    vector_for(z.rows, z.cols, [=, scales = scales_.data()](Index i, Index k) { moves(i, k) *= scales[k]; });
}

void Metric::pull(View<const double> scores, View<double> g) const {
    thread_local Matrix<double> scratch;
    const View<double> scaled = scratch.resize(g.rows, g.cols);
    vector_for(g.rows, g.cols,
               [=, scales = scales_.data()](Index i, Index k) { scaled(i, k) = scores(i, k) * scales[k]; });
    rotate(root_, true, scaled, g);
}

void Metric::unpush(View<const double> moves, View<double> z) const {
    thread_local Matrix<double> scratch;
    const View<double> scaled = scratch.resize(z.rows, z.cols);
    vector_for(z.rows, z.cols,
               [=, scales = scales_.data()](Index i, Index k) { scaled(i, k) = moves(i, k) / scales[k]; });
    rotate(inverse_, false, scaled, z);
}

void Metric::unpull(View<const double> g, View<double> scores) const {
    rotate(inverse_, true, g, scores);
    vector_for(g.rows, g.cols, [=, scales = scales_.data()](Index i, Index k) { scores(i, k) /= scales[k]; });
}

void Metric::whiten(View<const double> points, View<double> z) const {
    thread_local Matrix<double> centred;
    unpush(subtract(points, centre_, centred), z);
}

double Metric::nanoseconds() const {
    return 0.5 * static_cast<double>(scales_.size()) + 0.03 * static_cast<double>(root_.size() + 2 * basis_.size());
}

void Metric::exchange(State& state, const std::string& name) {
    state.field(name + ".centre", centre_);
    state.field(name + ".scales", scales_);
    state.field(name + ".basis", basis_);
    state.field(name + ".root", root_);
    state.field(name + ".inverse", inverse_);
    state.field(name + ".least_spread", least_spread_);
}

}  // namespace steinlab
