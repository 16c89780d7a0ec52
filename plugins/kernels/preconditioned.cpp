#include "columns.hpp"

#include <steinlab/kernel.hpp>
#include <steinlab/product.hpp>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace {

using namespace steinlab;
using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

View<double> view(Dense& matrix) {
    return {matrix.data(), matrix.rows(), matrix.cols()};
}

/// The matrix-valued kernel L Lᵀ k(L⁻¹x, L⁻¹x′) (Wang, Tang, Bajaj and Liu, 2019), which is plain SVGD on z = L⁻¹x.
/// L is chosen so that z and its scores Lᵀs have the same covariance. For a normal target L Lᵀ is then the target's
/// covariance, wherever the particles are.
class Preconditioned final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("kernel", kernel_, "Acts on the whitened particles");
        options.add("metric", metric_, "By default dense if there are twice as many particles as dimensions")
            .one_of({"dense", "diagonal"});
    }

    void prepare(Index particles, Index dimension, Random random) override {
        if (metric_.empty()) metric_ = particles >= 2 * dimension ? "dense" : "diagonal";
        if (metric_ == "dense" && particles <= dimension) refuse("metric", "needs more particles than dimensions.");
        kernel_->prepare(particles, dimension, random);
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        if (interaction.adapt) adapt(interaction);
        Interaction whitened = interaction;
        const View<const double> x = subtract(interaction.particles, centre_, centred_);
        whitened.particles = apply(view(inverse_), false, x, z_.resize(x.rows, x.cols));
        whitened.scores = apply(view(root_), true, interaction.scores, g_.resize(x.rows, x.cols));
        kernel_->forces(whitened, centred_);
        apply(view(root_), false, centred_, phi);
    }

    void trace(Figures& figures) const override { kernel_->trace(figures); }

private:
    static constexpr double least_sigma = 1e-6;

    /// Each row of `rows` times the matrix, which is diagonal if it has one row.
    static View<double> apply(View<const double> matrix, bool transpose, View<const double> rows, View<double> result) {
        if (matrix.rows == 1) {
            vector_for(rows.rows, rows.cols, [=](Index i, Index k) { result(i, k) = matrix.data[k] * rows(i, k); });
        } else {
            multiply(rows, {matrix, !transpose}, result);
        }
        return result;
    }

    void adapt(const Interaction& interaction) {
        column_means(interaction.particles, centre_);
        column_means(interaction.scores, mean_score_);
        const View<double> x = subtract(interaction.particles, centre_, z_);
        const View<double> s = subtract(interaction.scores, mean_score_, g_);
        if (metric_ == "dense" && x.cols > 1 && fit_dense(x, s)) return;
        const auto spread = [](View<double> v) {
            return (Eigen::Map<Dense>(v.data, v.rows, v.cols).colwise().norm().array() / std::sqrt(v.rows)).eval();
        };
        const auto sd = spread(x);
        root_ = (sd > 0).select(sd / (sd * spread(s)).max(least_sigma).sqrt(), 1);
        inverse_ = root_.cwiseInverse();
    }

    /// With Cov x = C Cᵀ and Cᵀ (Cov s) C = V σ² Vᵀ, L = C V σ^(−1/2) Vᵀ. False if the particles lie in a plane.
    bool fit_dense(View<const double> x, View<const double> s) {
        const auto covariance = [](View<const double> v) {
            Dense result(v.cols, v.cols);
            multiply(transposed(v), v, view(result));
            return Eigen::MatrixXd(result / static_cast<double>(v.rows));
        };
        const Eigen::MatrixXd spread = covariance(x);
        const Eigen::LLT<Eigen::MatrixXd> cholesky(spread);
        const Eigen::MatrixXd c = cholesky.matrixL();
        if (cholesky.info() != Eigen::Success ||
            !(c.diagonal().array().square() > 1e-13 * spread.diagonal().array()).all())
            return false;
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(c.transpose() * covariance(s) * c);
        const double floor = std::max(least_sigma * least_sigma, 1e-15 * solver.eigenvalues().maxCoeff());
        const Eigen::VectorXd root_sigma = solver.eigenvalues().cwiseMax(floor).cwiseSqrt().cwiseSqrt();
        const Eigen::MatrixXd& v = solver.eigenvectors();
        root_ = Eigen::MatrixXd(c * v * root_sigma.cwiseInverse().asDiagonal() * v.transpose());
        inverse_ = Eigen::MatrixXd(cholesky.matrixU().solve(v * root_sigma.asDiagonal() * v.transpose())).transpose();
        return true;
    }

    Slot<Kernel> kernel_{"rbf"};
    std::string metric_;
    std::vector<double> centre_, mean_score_;
    Dense root_, inverse_;
    Matrix<double> centred_, z_, g_;
};

}  // namespace

STEINLAB_PLUGIN(Preconditioned, "preconditioned",
                "Matrix-valued: another kernel, in coordinates that whiten the target");
