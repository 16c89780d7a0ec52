// A batch through a variational layer: y = mean + n, with n = √variance · ε.
//
// Where a filter's weights share σ², variance = σ² W, and W, the window's sum of x² + floor over a group's channels,
// is the same for all filters of the group. So no second convolution is needed. A pass saves n, then W or the variance.
#include "variational.hpp"

#include <steinlab/simd.hpp>

namespace steinlab {
namespace {

/// Rows of `cols` in the same memory.
template <class T>
View<T> in_rows(T* data, Index size, Index cols) {
    return {data, size / cols, cols};
}

}  // namespace

Index Variational::saved_size() const {
    return plain_->window.outputs() * (plain_->count + (per_weight_ ? plain_->count : plain_->groups));
}

Pass Variational::mean_pass(const Pass& pass) const {
    return {pass.inputs, pass.output, pass.weights.first(plain_size_), parts_of(pass.packed).plain};
}

Pass Variational::variance_pass(const Pass& pass, const View<const float>& squares, View<float> output) const {
    const Packed<const float> parts = parts_of(pass.packed);
    return {{&squares, 1}, output, parts.variances.first(plain_size_), parts.plain_variances};
}

View<const float> Variational::squared_input(const Pass& pass) const {
    thread_local Matrix<float> scratch;
    const View<const float> x = pass.inputs[0];
    float* squares = scratch.resize(x.rows, x.cols).data;
    vector_for(x.size(),
               [=, floor = static_cast<float>(input_floor_)](Index e) { squares[e] = x.data[e] * x.data[e] + floor; });
    return scratch;
}

void Variational::forward(const Pass& pass) const {
    plain_->forward(mean_pass(pass));
    if (!is_noisy(pass)) return;
    (*pass.noise)(pass.saved.first(pass.output.size()));
    per_weight_ ? perturb_by_weight(pass) : perturb_by_filter(pass);
}

void Variational::backward(const Pass& pass, const Gradients& gradients) const {
    plain_->backward(mean_pass(pass),
                     {gradients.output, gradients.inputs, gradients.weights.first(plain_size_), gradients.wanted});
    if (!is_noisy(pass)) return;
    thread_local Matrix<float> scratch;
    float* slopes = scratch.resize(1, variance_count() + plain_->count).data;
    std::ranges::fill(scratch.flat(), 0.0F);
    per_weight_ ? back_by_weight(pass, gradients, slopes) : back_by_filter(pass, gradients, slopes);
    if (gradients.wanted == Wanted::nothing) return;
    const float* logs = &pass.weights[plain_size_];
    float* sums = &gradients.weights[plain_size_];
    vector_for(variance_count(),
               [=, top = static_cast<float>(clamp_)](Index i) { sums[i] += logs[i] > top ? 0 : slopes[i]; });
}

void Variational::perturb_by_filter(const Pass& pass) const {
    thread_local Matrix<float> scratch;
    const Window window = plain_->window;
    const Index groups = plain_->groups;
    const Index width = plain_->count / groups;
    const auto x = in_rows(pass.inputs[0].data, pass.inputs[0].size(), plain_->weight_shape[1]);
    const auto energy = in_rows(scratch.resize(1, x.rows).data, x.rows, groups);
    const auto y = in_rows(pass.output.data, pass.output.size(), plain_->count);
    const auto noise = in_rows(pass.saved.data(), y.size(), y.cols);
    const auto sums = in_rows(&pass.saved[y.size()], y.rows * groups, groups);
    const float* sd = &parts_of(pass.packed).variances[plain_->count];
    const auto floor = static_cast<float>(input_floor_ * static_cast<double>(x.cols));

    if (x.cols == 1) {
        vector_for(x.rows, [=](Index i) { energy.data[i] = x.data[i] * x.data[i] + floor; });
    } else {
        vectorized([=] {
            for (Index i = 0; i < x.rows; ++i) {
                float sum = 0;
#pragma omp simd reduction(+ : sum)
                for (Index c = 0; c < x.cols; ++c) sum += x(i, c) * x(i, c);
                energy.data[i] = sum + floor;
            }
        });
    }
    vectorized([=] {
        window.for_each_output(pass.output.rows, [=](Index first, Index pixel, Index row, Index col) {
            if (groups == 1) {
                float sum = 0;
                window.for_each_tap(row, col, [&](Index tap) { sum += energy.data[first + tap]; });
                sums.data[pixel] = sum;
                return;
            }
            std::ranges::fill(sums.row(pixel), 0.0F);
            window.for_each_tap(row, col, [=](Index tap) {
#pragma omp simd
                for (Index g = 0; g < groups; ++g) sums(pixel, g) += energy(first + tap, g);
            });
        });
        for (Index p = 0; p < y.rows; ++p) {
            if (width == 1) {  // depthwise
#pragma omp simd
                for (Index f = 0; f < groups; ++f) y(p, f) += noise(p, f) *= sd[f] * std::sqrt(sums(p, f));
                continue;
            }
            for (Index g = 0; g < groups; ++g) {
                const float root = std::sqrt(sums(p, g));
#pragma omp simd
                for (Index f = g * width; f < (g + 1) * width; ++f) y(p, f) += noise(p, f) *= sd[f] * root;
            }
        }
    });
}

/// With G the gradient by y: the gradient by log σ² is Σ G n/2, and by W it is Σ G n/(2W).
void Variational::back_by_filter(const Pass& pass, const Gradients& gradients, float* slopes) const {
    thread_local Matrix<float> by_sum, by_energy;
    const Window window = plain_->window;
    const Index groups = plain_->groups;
    const Index width = plain_->count / groups;
    const auto above = in_rows(gradients.output.data, gradients.output.size(), plain_->count);
    const auto noise = in_rows(pass.saved.data(), above.size(), above.cols);
    const float* sums = &pass.saved[above.size()];
    const View<float> shares = by_sum.resize(above.rows, groups);
    vectorized([=] {
        for (Index p = 0; p < above.rows; ++p) {
            if (width == 1) {
#pragma omp simd
                for (Index f = 0; f < groups; ++f) slopes[f] += shares(p, f) = above(p, f) * noise(p, f) / 2;
                continue;
            }
            for (Index g = 0; g < groups; ++g) {
                float sum = 0;
#pragma omp simd reduction(+ : sum)
                for (Index f = g * width; f < (g + 1) * width; ++f) {
                    const float term = above(p, f) * noise(p, f) / 2;
                    slopes[f] += term;
                    sum += term;
                }
                shares(p, g) = sum;
            }
        }
    });
    if (gradients.inputs[0].empty()) return;

    const auto x = in_rows(pass.inputs[0].data, pass.inputs[0].size(), plain_->weight_shape[1]);
    const auto below = in_rows(gradients.inputs[0].data, x.size(), x.cols);
    const View<float> spread = by_energy.resize(x.rows / groups, groups);
    std::ranges::fill(spread.flat(), 0.0F);
    // A window that lies wholly in the padding has W = 0.
    vector_for(shares.size(), [=](Index e) { shares.data[e] = sums[e] > 0 ? 2 * shares.data[e] / sums[e] : 0; });
    vectorized([=] {
        window.for_each_output(pass.output.rows, [=](Index first, Index pixel, Index row, Index col) {
            if (groups == 1)
                return window.for_each_tap(row, col,
                                           [=](Index tap) { spread.data[first + tap] += shares.data[pixel]; });
            window.for_each_tap(row, col, [=](Index tap) {
#pragma omp simd
                for (Index g = 0; g < groups; ++g) spread(first + tap, g) += shares(pixel, g);
            });
        });
    });
    if (x.cols == 1) return vector_for(x.rows, [=](Index i) { below.data[i] += x.data[i] * spread.data[i]; });
    vector_for(x.rows, x.cols, [=](Index i, Index c) { below(i, c) += x(i, c) * spread.data[i]; });
}

void Variational::perturb_by_weight(const Pass& pass) const {
    const View<float> y = pass.output;
    float* noise = pass.saved.data();
    float* variance = noise + y.size();
    plain_->forward(variance_pass(pass, squared_input(pass), {variance, y.rows, y.cols}));
    vector_for(y.size(), [=](Index e) { y.data[e] += noise[e] *= std::sqrt(variance[e]); });
}

void Variational::back_by_weight(const Pass& pass, const Gradients& gradients, float* slopes) const {
    thread_local Matrix<float> by_variance, by_square;
    const View<const float> above = gradients.output;
    const View<const float> x = pass.inputs[0];
    const float* noise = pass.saved.data();
    const float* variance = noise + above.size();
    float* shares = by_variance.resize(above.rows, above.cols).data;
    vector_for(above.size(),
               [=](Index e) { shares[e] = variance[e] > 0 ? above.data[e] * noise[e] / (2 * variance[e]) : 0; });

    const View<float> below = gradients.inputs[0];
    const View<float> spread = below.empty() ? below : by_square.resize(x.rows, x.cols);
    plain_->backward(variance_pass(pass, squared_input(pass), by_variance),
                     {by_variance,
                      {&spread, 1},
                      {slopes, static_cast<std::size_t>(plain_size_)},
                      gradients.wanted == Wanted::nothing ? Wanted::nothing : Wanted::all});
    vector_for(weight_count_,
               [=, variances = parts_of(pass.packed).variances.data()](Index i) { slopes[i] *= variances[i]; });
    vector_for(below.size(), [=](Index e) { below.data[e] += 2 * x.data[e] * spread.data[e]; });
}

}  // namespace steinlab
