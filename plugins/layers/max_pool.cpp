#include "pooling.hpp"

namespace {

using namespace steinlab;

struct MaxPool final : Pooling {
    void forward(const Pass& pass) const override {
        const float* x = pass.inputs[0].data;
        float* y = pass.output.data;
        slide(
            pass.output.rows, [=](Index out, Index) { y[out] = -HUGE_VALF; },
            [=](Index out, Index in, Index, Index) { y[out] = y[out] > x[in] ? y[out] : x[in]; });
    }

    /// Among equal inputs the first takes all of the gradient, as in PyTorch.
    void backward(const Pass& pass, const Gradients& gradients) const override {
        thread_local Matrix<float> scratch;
        const float* x = pass.inputs[0].data;
        const float* y = pass.output.data;
        const float* above = gradients.output.data;
        float* below = gradients.inputs[0].data;
        float* left = scratch.resize(1, channels).data;
        std::ranges::fill(gradients.inputs[0].flat(), 0.0F);
        slide(
            pass.output.rows, [=](Index out, Index c) { left[c] = above[out]; },
            [=](Index out, Index in, Index c, Index) {
                const float taken = left[c] * (x[in] == y[out] ? 1.0F : 0.0F);
                below[in] += taken;
                left[c] -= taken;
            });
    }
};

}  // namespace

STEINLAB_PLUGIN(MaxPool, "max_pool", "The largest value of each channel under a window");
