#include <steinlab/layer.hpp>
#include <steinlab/simd.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

struct Multiply final : Layer {
    Shape connect(std::span<const Shape> shapes) override {
        if (shapes.size() != 2) refuse("inputs", "must name two layers.");
        gate = element_count(shapes[0]) < element_count(shapes[1]) ? 0 : 1;
        const Shape& whole = shapes[1 - gate];
        if (shapes[gate] != whole && !(whole.size() == 3 && shapes[gate] == Shape{1, 1, whole[2]})) {
            refuse("inputs", fmt::format("must have one shape, or one of them a single pixel; not {} and {}.",
                                         shape_text(shapes[0]), shape_text(shapes[1])));
        }
        return whole;
    }

    void forward(const Pass& pass) const override {
        for_each_element(pass, [x = pass.inputs[1 - gate].data, g = pass.inputs[gate].data, y = pass.output.data](
                                   Index e, Index c) { y[e] = x[e] * g[c]; });
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const float* above = gradients.output.data;
        if (float* below = gradients.inputs[1 - gate].data) {
            for_each_element(pass, [=, g = pass.inputs[gate].data](Index e, Index c) { below[e] = above[e] * g[c]; });
        }
        if (float* below = gradients.inputs[gate].data) {
            std::ranges::fill(gradients.inputs[gate].flat(), 0.0F);
            for_each_element(pass,
                             [=, x = pass.inputs[1 - gate].data](Index e, Index c) { below[c] += above[e] * x[e]; });
        }
    }

private:
    /// Calls `body(place in the output, place in the gate)`.
    template <class Body>
    void for_each_element(const Pass& pass, Body body) const {
        const Index width = pass.inputs[gate].cols;
        const Index repeats = pass.output.cols / width;
        for (Index e = 0; e < pass.output.rows; ++e) {
            vector_for(repeats, width, [=](Index r, Index c) { body((e * repeats + r) * width + c, e * width + c); });
        }
    }

    /// Which input is the smaller.
    std::size_t gate = 1;
};

}  // namespace

STEINLAB_PLUGIN(Multiply, "multiply", "The product of two layers; one may be a single pixel that gates the channels");
