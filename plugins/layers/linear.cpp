#include <steinlab/layer.hpp>
#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

namespace {

using namespace steinlab;

struct Linear final : Layer {
    int units = 0;
    bool bias = true;

    void declare(Options& options) override {
        options.add("units", units, "Number of outputs").required().at_least(1).at_most(1e7);
        options.add("bias", bias, "Whether a learned constant is added to each");
    }

    Shape connect(std::span<const Shape> shapes) override {
        if (single(shapes).size() != 1) refuse("", "needs a flat input. Put a flatten layer before it.");
        width = shapes[0][0];
        return {units};
    }

    std::vector<Parameter> parameters() const override {
        std::vector<Parameter> all{{"weight", {units, width}}};
        if (bias) all.push_back({"bias", {units}});
        return all;
    }

    void initialize(Random& random, std::span<float> weights) const override {
        for (float& w : weights.first(units * width)) w = static_cast<float>(random.normal() / std::sqrt(width + 1));
    }

    void forward(const Pass& pass) const override {
        const View<float> y = pass.output;
        const float* offsets = pass.weights.data() + units * width;
        if (bias) vector_for(y.rows, y.cols, [=](Index i, Index j) { y(i, j) = offsets[j]; });
        multiply(pass.inputs[0], transposed(matrix(pass.weights)), y, bias ? Write::add : Write::replace);
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const View<const float> above = gradients.output;
        if (!gradients.inputs[0].empty()) multiply(above, matrix(pass.weights), gradients.inputs[0]);
        if (gradients.weights.empty()) return;
        multiply(transposed(above), pass.inputs[0], matrix(gradients.weights));
        if (bias) sum_rows(above, gradients.weights.last(units));
    }

private:
    template <class T>
    View<T> matrix(std::span<T> weights) const {
        return {weights.data(), units, width};
    }

    Index width = 0;
};

}  // namespace

STEINLAB_PLUGIN(Linear, "linear", "Fully connected layer");
