#pragma once

#include <steinlab/layer.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {

/// A layer that multiplies each channel by `weight` and adds `bias`, perhaps after standardising it.
class ChannelAffine : public Layer {
public:
    Shape connect(std::span<const Shape> shapes) final {
        channels = single(shapes).back();
        return shapes[0];
    }

    std::vector<Parameter> parameters() const override { return {{"weight", {channels}}, {"bias", {channels}}}; }
    void initialize(Random& /*random*/, std::span<float> weights) const override {
        std::ranges::fill(weights.first(channels), 1.0F);
    }

protected:
    /// A row for each pixel of each example.
    template <class T>
    View<T> by_pixel(View<T> batch) const {
        return {batch.data, batch.size() / channels, channels};
    }

    /// y = weight · z + bias, with z = (x − centre) · factor.
    void apply(const Pass& pass, const float* centre, const float* factor) const {
        const auto x = by_pixel(pass.inputs[0]);
        const auto y = by_pixel(pass.output);
        const float* weight = pass.weights.data();
        const float* bias = weight + channels;
        vector_for(x.rows, x.cols,
                   [=](Index p, Index c) { y(p, c) = (x(p, c) - centre[c]) * (factor[c] * weight[c]) + bias[c]; });
    }

    /// Its gradients, with `centre` and `factor` held fixed. Returns the batch's Σ G z and Σ G as two rows, if wanted.
    View<const float> apply_back(const Pass& pass, const Gradients& gradients, const float* centre, const float* factor,
                                 bool sums_wanted) const {
        thread_local Matrix<float> scratch;
        const auto x = by_pixel(pass.inputs[0]);
        const auto above = by_pixel(gradients.output);
        const auto below = by_pixel(gradients.inputs[0]);
        const float* weight = pass.weights.data();
        vector_for(below.rows, below.cols,
                   [=](Index p, Index c) { below(p, c) = above(p, c) * (factor[c] * weight[c]); });
        if (!sums_wanted && gradients.wanted != Wanted::all) return {};

        const View<float> sums = scratch.resize(2, channels);
        std::ranges::fill(sums.flat(), 0.0F);
        vector_for(x.rows, x.cols, [=](Index p, Index c) {
            sums(0, c) += above(p, c) * (x(p, c) - centre[c]) * factor[c];
            sums(1, c) += above(p, c);
        });
        for (Index e = 0; gradients.wanted == Wanted::all && e < sums.size(); ++e) gradients.weights[e] += sums.data[e];
        return sums;
    }

    Index channels = 0;
};

}  // namespace steinlab
