#include "diffusion.hpp"

#include "cholesky.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/product.hpp>

namespace steinlab {

Diffusion::Diffusion(RadialKernel& kernel, Index particles, Index dimension, Index steps, Index length, Random random)
    : kernel_(kernel),
      random_(random),
      draws_(particles, length, dimension, false),
      root_(particles, divide_up(particles, 8) * 8),
      noise_(particles, dimension) {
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
    const View<double> k = root_;  // its spare columns make whole vectors
    const View<const double> squared = distances_.find(particles);
    parallel_blocks(n, 0.3 * static_cast<double>(n), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) {
            const Index first = i / 8 * 8;
            kernel_.profile({n - first, &squared(i, first), bandwidth_, &k(i, first)});
            k(i, i) *= 1 + 1e-8;  // nearby particles make it singular
        }
    });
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
