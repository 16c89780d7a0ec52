#include "whitened_svgd.hpp"

#include "../../kernels/columns.hpp"

#include <steinlab/product.hpp>

namespace steinlab {
namespace {

double dot(View<const double> a, View<const double> b) {
    return vector_sum(a.size(), [=](Index e) { return a.data[e] * b.data[e]; });
}

}  // namespace

/// φ_i = ḡ + w (I + A) z_i + c w (the kernel's forces) / (its row sum): a linear kernel's Newton step for the mean and
/// the covariance, and a local one for the shape. c = mean z², w = 2/(1 + c), A = mean (g − ḡ) zᵀ.
Matrix<double> WhitenedSvgd::direction(Kernel& kernel, const Walkers& particles) const {
    const Index n = particles.size();
    const Index d = particles.points.cols;
    Matrix<double> z(n, d), g(n, d), phi(n, d), sums(n, d), linear(n, d), centred;
    metric_.whiten(particles.points, z);
    metric_.pull(particles.scores, g);
    std::vector<double> mean_z, mean_g;
    column_means(z, mean_z);
    z = Matrix<double>(subtract(z, mean_z, centred));
    column_means(g, mean_g);
    kernel.forces({z, g}, phi);
    std::ranges::fill(g.flat(), 1);
    kernel.forces({z, g, 1, 0, false}, sums);

    metric_.pull(particles.scores, g);
    subtract(g, mean_g, centred);
    if (metric_.is_diagonal()) {
        std::vector<double> a(d);
        vector_for(n, d,
                   [z = View(z), g = View(centred), a = a.data()](Index i, Index k) { a[k] += z(i, k) * g(i, k); });
        vector_for(n, d,
                   [z = View(z), to = View(linear), a = a.data()](Index i, Index k) { to(i, k) = z(i, k) * a[k]; });
    } else {
        Matrix<double> a(d, d);
        multiply(transposed(z), centred, a);
        multiply(z, a, linear);
    }
    const double c = dot(z, z) / static_cast<double>(z.size());
    const double w = 2 / (1 + c);
    for (Index i = 0; i < n; ++i) {
        for (Index k = 0; k < d; ++k)
            phi(i, k) =
                mean_g[k] + w * (z(i, k) + linear(i, k) / static_cast<double>(n)) + c * w * phi(i, k) / sums(i, k);
    }
    return phi;
}

bool WhitenedSvgd::step(const Target& target, Kernel& kernel, double tolerance, Walkers& particles) {
    if (steps_ < 100 || steps_ % 10 == 0) metric_.fit(particles.points, particles.scores, form_for(particles));
    ++steps_;
    const Matrix<double> phi = direction(kernel, particles);
    const double length = std::sqrt(dot(phi, phi) / static_cast<double>(phi.size()));
    if (!std::isfinite(length) || (length < tolerance && metric_.least_spread() > 0.1)) return false;

    Matrix<double> move(phi.rows, phi.cols);
    if (last_move_.rows > 0) {  // compared in the present metric
        metric_.unpush(last_move_, move);
        rate_ = dot(phi, move) > 0 ? std::min(1.2 * rate_, 1.0) : rate_ / 2;
    }
    metric_.push(phi, move);
    Matrix<double> places = particles.points;
    for (Index e = 0; e < places.size(); ++e) places.data[e] += rate_ * move.data[e];
    Walkers next(target, std::move(places));
    if (next.mean_log_density() >= particles.mean_log_density() - static_cast<double>(phi.cols)) {
        particles = std::move(next);
        last_move_ = std::move(move);
    } else {
        rate_ /= 4;
        last_move_ = {};
    }
    return rate_ > 1e-12;
}

void WhitenedSvgd::exchange(State& state) {
    metric_.exchange(state, "svgd.metric");
    state.field("svgd.last_move", last_move_);
    state.numbers("svgd.progress", rate_, steps_);
}

}  // namespace steinlab
