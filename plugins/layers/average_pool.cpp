#include "pooling.hpp"

namespace {

using namespace steinlab;

struct AveragePool final : Pooling {
    bool count_padding = true;

    void declare(Options& options) override {
        Pooling::declare(options);
        options.add("count_padding", count_padding, "Whether the padding's zeros count towards the average");
    }

    Shape connect(std::span<const Shape> shapes) override {
        Shape output = Pooling::connect(shapes);
        Window counted = window;
        if (count_padding) {
            counted.input = {window.input[0] + window.before[0] + window.after[0],
                             window.input[1] + window.before[1] + window.after[1]};
            counted.before = {0, 0};
        }
        shares.clear();
        counted.for_each_output(1, [&](Index, Index, Index row, Index col) {
            float taps = 0;
            counted.for_each_tap(row, col, [&](Index) { ++taps; });
            shares.push_back(1 / taps);
        });
        return output;
    }

    void forward(const Pass& pass) const override {
        const float* x = pass.inputs[0].data;
        float* y = pass.output.data;
        slide(
            pass.output.rows, [=](Index out, Index) { y[out] = 0; },
            [=, share = shares.data()](Index out, Index in, Index, Index pixel) { y[out] += share[pixel] * x[in]; });
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const float* above = gradients.output.data;
        float* below = gradients.inputs[0].data;
        std::ranges::fill(gradients.inputs[0].flat(), 0.0F);
        slide(
            pass.output.rows, [](Index, Index) {},
            [=, share = shares.data()](Index out, Index in, Index, Index pixel) {
                below[in] += share[pixel] * above[out];
            });
    }

private:
    std::vector<float> shares;
};

}  // namespace

STEINLAB_PLUGIN(AveragePool, "average_pool", "The mean of each channel under a window");
