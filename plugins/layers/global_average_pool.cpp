#include <steinlab/layer.hpp>
#include <steinlab/simd.hpp>

namespace {

using namespace steinlab;

struct GlobalAveragePool final : Layer {
    Shape connect(std::span<const Shape> shapes) override { return {1, 1, single_image(shapes)[2]}; }

    void forward(const Pass& pass) const override {
        const Index channels = pass.output.cols;
        const Index pixels = pass.inputs[0].cols / channels;
        std::ranges::fill(pass.output.flat(), 0.0F);
        for (Index e = 0; e < pass.output.rows; ++e) {
            vector_for(pixels, channels,
                       [=, x = &pass.inputs[0](e, 0), y = &pass.output(e, 0), share = 1.0F / pixels](Index p, Index c) {
                           y[c] += share * x[p * channels + c];
                       });
        }
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const Index channels = pass.output.cols;
        const Index pixels = pass.inputs[0].cols / channels;
        for (Index e = 0; e < pass.output.rows; ++e) {
            vector_for(pixels, channels,
                       [=, above = &gradients.output(e, 0), below = &gradients.inputs[0](e, 0), share = 1.0F / pixels](
                           Index p, Index c) { below[p * channels + c] = share * above[c]; });
        }
    }
};

}  // namespace

STEINLAB_PLUGIN(GlobalAveragePool, "global_average_pool",
                "The mean of each channel over the whole image, as a 1×1 image");
