#pragma once

#include <steinlab/layer.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {

/// Base of a layer that maps each element on its own. It defines `float value(float x) const` and
/// `float slope(float x, float y) const`, the derivative at x where the value is y.
template <class Self>
class Activation : public Layer {
public:
    Shape connect(std::span<const Shape> shapes) final { return single(shapes); }

    void forward(const Pass& pass) const final {
        const auto* self = static_cast<const Self*>(this);
        const float* x = pass.inputs[0].data;
        float* y = pass.output.data;
        vector_for(pass.output.size(), [=](Index i) { y[i] = self->value(x[i]); });
    }

    void backward(const Pass& pass, const Gradients& gradients) const final {
        const auto* self = static_cast<const Self*>(this);
        const float* x = pass.inputs[0].data;
        const float* y = pass.output.data;
        const float* above = gradients.output.data;
        float* below = gradients.inputs[0].data;
        vector_for(pass.output.size(), [=](Index i) { below[i] = above[i] * self->slope(x[i], y[i]); });
    }
};

}  // namespace steinlab
