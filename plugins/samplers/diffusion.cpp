#include "diffusion.hpp"

#include "../kernels/columns.hpp"
#include "cholesky.hpp"

#include <steinlab/product.hpp>

namespace steinlab {

Diffusion::Diffusion(RadialKernel& kernel, Index particles, Index dimension, Index steps, Index length, Random random)
    : kernel_(kernel),
      random_(random),
      draws_(particles, length, dimension, false),
      root_(particles, divide_up(particles, 8) * 8),
      noise_(particles, dimension),
      norms_(root_.cols) {
    draws_.thinning = steps / 2 / length;
    warmup_ = steps - draws_.thinning * length;
}

void Diffusion::fit(View<const double> particles, Index step) {
    if (step >= warmup_) return;
    fitted_on_.assign(particles);
    bandwidth_ = kernel_.fit_bandwidth(particles);
}

void Diffusion::shake(View<const double> particles, Index step, double rate, View<double> next) {
    const Index n = particles.rows;
    column_means(particles, centre_);
    subtract(particles, centre_, centred_);
    const View<double> k = root_;  // its spare columns make whole vectors
    multiply(centred_, transposed(centred_), k.columns(0, n));
    for (Index i = 0; i < n; ++i) norms_[i] = k(i, i);
    vector_for(n, k.cols, [=, norms = norms_.data()](Index i, Index j) {
        const double squared = norms[i] + norms[j] - 2 * k(i, j);
        k(i, j) = (squared > 0) & (j < n) ? squared : 0;
    });
    for (Index i = 0; i < n; ++i) {
        double* upper = &k(i, i / 8 * 8);
        kernel_.profile({k.cols - i / 8 * 8, upper, bandwidth_, upper});
        k(i, i) *= 1 + 1e-8;  // nearby particles make it singular
    }
    factorise(k);
    random_.stream(step).normals(noise_.flat());
    for (double& value : noise_.flat()) value *= std::sqrt(2 * rate / static_cast<double>(n));
    multiply(transposed(k.columns(0, n)), noise_, next, Write::add);
    const Index kept = step + 1 - warmup_;
    for (Index c = 0; c < n && kept > 0 && kept % draws_.thinning == 0; ++c)
        draws_.record(c, kept / draws_.thinning - 1, next.row(c));
}

void Diffusion::exchange(State& state) {
    draws_.exchange(state);
    state.field("diffusion.fitted_on", fitted_on_);
    if (fitted_on_.rows > 0) bandwidth_ = kernel_.fit_bandwidth(fitted_on_);
}

}  // namespace steinlab
