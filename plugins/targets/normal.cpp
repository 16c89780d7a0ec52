#include "normal.hpp"

#include <steinlab/product.hpp>

#include <fmt/format.h>
#include <Eigen/Cholesky>

namespace steinlab {

Normal::Normal(std::vector<double> mean, const std::vector<double>& sd)
    : mean_(std::move(mean)), sd_(sd), precision_(1, dimension()) {
    for (Index k = 0; k < dimension(); ++k) {
        precision_(0, k) = 1 / (sd[k] * sd[k]);
        log_scale_ += std::log(sd[k]);
    }
}

Normal::Normal(std::vector<double> mean, const std::vector<std::vector<double>>& covariance, const Plugin& owner,
               std::string_view option, std::string_view which)
    : mean_(std::move(mean)) {
    const Index d = dimension();
    const auto refuse = [&](std::string_view rule) { owner.refuse(option, fmt::format("{}{}", which, rule)); };
    if (std::ssize(covariance) != d ||
        std::ranges::any_of(covariance, [&](auto& row) { return std::ssize(row) != d; })) {
        refuse(fmt::format("must have {0} rows of {0} numbers, as the mean has {0}.", d));
    }
    Eigen::MatrixXd matrix(d, d);
    for (Index i = 0; i < d; ++i) {
        sd_.push_back(std::sqrt(covariance[i][i]));
        for (Index j = 0; j <= i; ++j) {
            if (std::abs(covariance[i][j] - covariance[j][i]) > 1e-10 * sd_[i] * sd_[j]) {
                refuse(fmt::format("must be symmetric, but [{0}][{1}] differs from [{1}][{0}].", j + 1, i + 1));
            }
            matrix(i, j) = matrix(j, i) = covariance[i][j];
        }
    }
    const Eigen::LLT<Eigen::MatrixXd> cholesky(matrix);
    // A pivot at the level of rounding means a singular matrix.
    const auto pivots = cholesky.matrixLLT().diagonal().array();
    if (cholesky.info() != Eigen::Success || !(pivots.square() > 1e-14 * matrix.diagonal().array()).all()) {
        refuse("must be positive definite.");
    }
    const Eigen::MatrixXd inverse = cholesky.solve(Eigen::MatrixXd::Identity(d, d));
    precision_.assign({inverse.data(), d, d});
    const Eigen::MatrixXd upper = cholesky.matrixU();  // column-major, so it reads as the lower factor
    root_.assign({upper.data(), d, d});
    log_scale_ = pivots.log().sum();
}

void Normal::evaluate(View<const double> points, View<double> score, std::span<double> distances) const {
    const double* mean = mean_.data();
    if (root_.empty()) {
        const double* precision = precision_.data;
        vector_for(points.rows, points.cols,
                   [=](Index i, Index k) { score(i, k) = (mean[k] - points(i, k)) * precision[k]; });
    } else {
        thread_local Matrix<double> scratch;
        const View<double> offsets = scratch.resize(points.rows, points.cols);
        vector_for(points.rows, points.cols, [=](Index i, Index k) { offsets(i, k) = mean[k] - points(i, k); });
        multiply(offsets, precision_, score);
    }
    for (Index i = 0; i < std::ssize(distances); ++i) {
        double sum = 0;
        for (Index k = 0; k < points.cols; ++k) sum += (mean[k] - points(i, k)) * score(i, k);
        distances[i] = sum;
    }
}

void Normal::precision(View<double> matrix) const {
    if (precision_.rows > 1) std::ranges::copy(precision_.flat(), matrix.data);
    if (precision_.rows > 1) return;
    std::ranges::fill(matrix.flat(), 0);
    for (Index k = 0; k < dimension(); ++k) matrix(k, k) = precision_(0, k);
}

void Normal::draw(Random& random, std::span<double> point, double stretch) const {
    for (double& z : point) z = stretch * random.normal();
    for (Index i = dimension() - 1; i >= 0; --i) {
        double offset = root_.empty() ? sd_[i] * point[i] : 0;
        for (Index j = 0; j <= i && !root_.empty(); ++j) offset += root_(i, j) * point[j];
        point[i] = mean_[i] + offset;
    }
}

}  // namespace steinlab
