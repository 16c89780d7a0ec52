#include "../kernels/columns.hpp"
#include "cholesky.hpp"
#include "curvature.hpp"

#include <steinlab/product.hpp>
#include <steinlab/sampler.hpp>

#include <fmt/format.h>
#include <Eigen/Eigenvalues>

#include <numeric>

namespace {

using namespace steinlab;

/// The Stein variational Newton method, block diagonal (Detommaso, Cui, Spantini, Marzouk and Scheichl, 2018). With
/// A ≈ −∇² log p, its mean M, and k = exp(−(x − x′)ᵀ M (x − x′)/(2d)):
///
///     x_i += rate · H_i⁻¹ φ_i,    H_i = (1/n) Σ_j [ A(x_j) k_ji² + ∇k_ji ∇k_jiᵀ ]
class Svn final : public Sampler {
public:
    void declare(Options& options) override {
        options.add("particles", count_, "By default 100, or as many as [init] holds").at_least(1).at_most(1e6);
        options.add("steps", steps_, "Number of updates").at_least(0);
        options
            .add("rate", rate_,
                 "Share of the Newton step. Each particle ignores the others' moves, so a whole one overshoots")
            .positive();
    }

    void start(const Problem& problem) override {
        target_ = problem.target;
        random_ = problem.random.stream("target");
        if (!target_->has_score()) refuse("", "needs a target that has a score.");
        const Index n = *(count_ = problem.particle_count(*this, "particles", count_, 100));
        const Index d = target_->dimension();
        if (d > 1 << 14 || n * d * d > 1 << 28)
            refuse("", fmt::format("needs a {0}×{0} matrix for each particle, which is past the limit of 2^28 numbers.",
                                   d));
        particles_ = problem.distinct_points(n);
        scores_ = next_ = u_ = Matrix<double>(n, d);
        curvatures_ = Matrix<double>(n, d * d);
        squared_terms_ = Matrix<double>(n, place(d, d) + 1);
        plain_terms_ = Matrix<double>(n, d + 1);
    }

    void step(Index step, Figures* trace) override {
        const Query query{.points = particles_, .score = scores_, .random = random_.stream(step)};
        evaluate(*target_, query);
        evaluations_ += particles_.rows;
        if (!all_finite(scores_.flat())) require_finite(scores_, "score", step, *target_);
        find_curvatures(query);
        gather_terms();
        const auto d = static_cast<double>(particles_.cols);
        parallel_blocks(
            particles_.rows, static_cast<double>(particles_.rows) * (1 + 0.03 * d * d) + 0.1 * d * d * d,
            [&](Index begin, Index end) {
                for (Index first = begin; first < end; first += 32) move(first, std::min(end, first + 32));
            },
            24);
        if (!all_finite(next_.flat()))
            throw std::runtime_error(fmt::format(
                "At step {}, svn has no Newton step: the target is flat in some direction. Use svgd or auto.",
                step + 1));
        particles_.swap(next_);
        if (trace == nullptr) return;
        const double squares = vector_sum(
            next_.size(), [a = next_.data, b = particles_.data](Index e) { return (a[e] - b[e]) * (a[e] - b[e]); });
        trace->emplace_back("move", std::sqrt(squares / static_cast<double>(next_.rows)));
    }

    void exchange(State& state) override {
        state.field("particles", particles_.flat());
        state.field("evaluations", evaluations_);
    }

    Index steps() const override { return steps_; }
    bool is_extendable() const override { return true; }
    Index gradient_evaluations() const override { return evaluations_; }
    View<const double> particles() const override { return particles_; }

private:
    View<double> curvature(Index i) const { return {&curvatures_(i, 0), particles_.cols, particles_.cols}; }

    /// Of element (r, c) in a lower triangle that is stored row after row.
    static constexpr Index place(Index r, Index c) { return r * (r + 1) / 2 + c; }

    void find_curvatures(const Query& query) {
        const Index n = particles_.rows;
        const Index d = particles_.cols;
        column_means(particles_, centre_);
        subtract(particles_, centre_, x_);
        const auto each = [&](double nanoseconds, auto task) {
            parallel_blocks(n, nanoseconds, [&](Index begin, Index end) {
                for (Index i = begin; i < end; ++i) task(i);
            });
        };
        if (target_->curvature(particles_.row(0), curvature(0)))
            return each(target_->cost(std::ssize(target_->rows())).nanoseconds,
                        [&](Index i) { target_->curvature(particles_.row(i), curvature(i)); });

        std::vector<double> scales(d);
        for (Index e = 0; e < x_.size(); ++e)
            scales[e % d] += n > 1 ? std::abs(x_.data[e]) / static_cast<double>(n) : 1;
        for_each_curvature(*target_, query, scales, [&](Index k, View<const double> column) {
            for (Index i = 0; i < n; ++i) std::ranges::copy(column.row(i), &curvature(i)(k, 0));
        });
        evaluations_ += n * d;
        each(100 + static_cast<double>(d * d * d), [&](Index i) { make_positive(curvature(i)); });
    }

    /// Symmetric, with the absolute values of its eigenvalues.
    static void make_positive(View<double> matrix) {
        thread_local Matrix<double> copy;
        for (Index a = 0; a < matrix.rows; ++a) {
            for (Index b = 0; b < a; ++b) matrix(a, b) = matrix(b, a) = (matrix(a, b) + matrix(b, a)) / 2;
        }
        copy.assign(matrix);
        if (factorise(copy)) return;
        Eigen::Map<Eigen::MatrixXd> map(matrix.data, matrix.rows, matrix.cols);
        const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(map);
        map = solver.eigenvectors() * solver.eigenvalues().cwiseAbs().asDiagonal() * solver.eigenvectors().transpose();
    }

    /// With u = M x / d, ∇k_ji = k_ji (u_i − u_j). Both sums over j then are products: of k with [s − u, 1], and of k²
    /// with [A + u uᵀ, u, 1].
    void gather_terms() {
        const Index d = x_.cols;
        column_means(curvatures_, metric_);
        for (double& element : metric_) element /= static_cast<double>(d);
        multiply(x_, View(metric_.data(), d, d), u_);
        norms_.resize(x_.rows);
        parallel_blocks(x_.rows, 0.5 * static_cast<double>(d * d), [&](Index begin, Index end) {
            for (Index j = begin; j < end; ++j) {
                const double* u = &u_(j, 0);
                norms_[j] = std::inner_product(u, u + d, &x_(j, 0), 0.0) / 2;
                double* term = &squared_terms_(j, 0);
                for (Index r = 0; r < d; ++r) {
                    for (Index c = 0; c <= r; ++c) *term++ = curvatures_(j, r * d + c) + u[r] * u[c];
                }
                *std::copy_n(u, d, term) = plain_terms_(j, d) = 1;
                for (Index k = 0; k < d; ++k) plain_terms_(j, k) = scores_(j, k) - u[k];
            }
        });
    }

    /// Every matrix here has a column for each of these particles, so that their small systems are solved side by side.
    void move(Index begin, Index end) {
        thread_local std::array<Matrix<double>, 4> scratch;
        const Index d = x_.cols;
        const Index lanes = divide_up(end - begin, 8) * 8;
        const View<double> u = scratch[0].resize(d + 1, lanes);  // and then the norms
        for (Index i = 0; i < lanes; ++i) {
            const Index particle = std::min(begin + i, end - 1);
            for (Index c = 0; c <= d; ++c) u(c, i) = c < d ? u_(particle, c) : norms_[particle];
        }
        const View<double> k = scratch[1].resize(x_.rows, lanes);
        const View<double> phi = scratch[2].resize(d + 1, lanes);
        const View<double> h = scratch[3].resize(squared_terms_.cols, lanes);
        multiply(x_, u.slice(0, d), k);
        vector_for(k.rows, lanes, [=, norms = norms_.data()](Index j, Index i) { k(j, i) -= norms[j] + u(d, i); });
        // The floor keeps k² clear of the slow numbers near underflow.
        vector_for(k.size(), [=](Index e) {
            k.data[e] = std::exp(k.data[e] < -300 ? std::copysign(300.0, k.data[e]) : k.data[e]);
        });
        multiply(transposed(plain_terms_), k, phi);
        vector_for(k.size(), [=](Index e) { k.data[e] *= k.data[e]; });
        multiply(transposed(squared_terms_), k, h);

        const View<double> m = h.slice(place(d, 0), h.rows);
        vector_for(d, lanes, [=](Index c, Index i) { phi(c, i) += phi(d, i) * u(c, i); });
        for (Index r = 0; r < d; ++r)
            vector_for(r + 1, lanes, [=](Index c, Index i) {
                h(place(r, c), i) += (m(d, i) * u(r, i) - m(r, i)) * u(c, i) - u(r, i) * m(c, i);
            });
        solve_side_by_side(h, phi.slice(0, d));
        for (Index i = begin; i < end; ++i) {
            for (Index c = 0; c < d; ++c) next_(i, c) = particles_(i, c) + rate_ * phi(c, i - begin);
        }
    }

    /// Solves H x = b by elimination, where each column of `h` holds the lower triangle of a symmetric H.
    static void solve_side_by_side(View<double> h, View<double> b) {
        const Index d = b.rows;
        thread_local Matrix<double> scratch;
        // Eight systems at a time, with b as a last row of H: H = L D Lᵀ, a row of L and of L D at a time.
        const View<double> l = scratch.resize(place(d + 1, 0) + d + 1, 8);
        const View<double> scaled = l.slice(place(d + 1, 0), l.rows);
        vectorized([=] {
            using Eight = double __attribute__((vector_size(64)));
            const auto at = [](View<double> m, Index row, Index first = 0) -> Eight& {
                return *reinterpret_cast<Eight*>(&m(row, first));
            };
            for (Index first = 0; first < b.cols; first += 8) {
                for (Index r = 0; r <= d; ++r) {
                    for (Index c = 0; c <= std::min(r, d - 1); ++c) {
                        Eight sums[4]{r < d ? at(h, place(r, c), first) : at(b, c, first)};
                        Index k = 0;
                        for (; k + 4 <= c; k += 4) {
                            for (Index i = 0; i < 4; ++i) sums[i] -= at(scaled, k + i) * at(l, place(c, k + i));
                        }
                        for (; k < c; ++k) sums[0] -= at(scaled, k) * at(l, place(c, k));
                        at(scaled, c) = (sums[0] + sums[1]) + (sums[2] + sums[3]);
                        // The diagonal holds 1/D.
                        at(l, place(r, c)) = c < r ? at(scaled, c) * at(l, place(c, c)) : 1 / at(scaled, c);
                    }
                }
                for (Index r = d - 1; r >= 0; --r) {
                    at(b, r, first) = at(l, place(d, r));
                    for (Index c = 0; c < r; ++c) at(l, place(d, c)) -= at(l, place(r, c)) * at(b, r, first);
                }
            }
        });
    }

    std::optional<int> count_;
    int steps_ = 100;
    double rate_ = 0.5;

    const Target* target_ = nullptr;
    Random random_;
    Matrix<double> particles_, scores_, next_, x_, u_, curvatures_, plain_terms_, squared_terms_;
    std::vector<double> centre_, metric_, norms_;
    Index evaluations_ = 0;
};

}  // namespace

STEINLAB_PLUGIN(Svn, "svn", "Stein variational Newton: few steps, each with a Hessian for every particle");
