#include <steinlab/layer.hpp>
#include <steinlab/simd.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

struct Add final : Layer {
    Shape connect(std::span<const Shape> shapes) override {
        if (shapes.size() < 2) refuse("inputs", "must name two layers or more.");
        for (const Shape& shape : shapes) {
            if (shape != shapes[0])
                refuse("inputs",
                       fmt::format("must have one shape, not {} and {}.", shape_text(shapes[0]), shape_text(shape)));
        }
        return shapes[0];
    }

    void forward(const Pass& pass) const override {
        float* y = pass.output.data;
        for (std::size_t k = 1; k < pass.inputs.size(); ++k) {
            vector_for(pass.output.size(), [=, sum = k == 1 ? pass.inputs[0].data : y,
                                            x = pass.inputs[k].data](Index e) { y[e] = sum[e] + x[e]; });
        }
    }

    void backward(const Pass& /*pass*/, const Gradients& gradients) const override {
        for (const View<float>& below : gradients.inputs) std::copy_n(gradients.output.data, below.size(), below.data);
    }
};

}  // namespace

STEINLAB_PLUGIN(Add, "add", "The sum of several layers, for residual networks");
