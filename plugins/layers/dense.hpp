#pragma once

#include "filters.hpp"

#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

namespace steinlab {

class Dense final : public Filters {
public:
    void declare(Options& options) override {
        options.add("units", count, "Number of outputs").required().at_least(1).at_most(1e7);
        options.add("bias", bias, "Whether a learned constant is added to each");
    }

    const char* filters_option() const override { return "units"; }

    Shape connect(std::span<const Shape> shapes) override {
        if (single(shapes).size() != 1) refuse("", "needs a flat input. Put a flatten layer before it.");
        weight_shape = {count, shapes[0][0]};
        return {count};
    }

    void forward(const Pass& pass) const override {
        const View<float> y = pass.output;
        const float* offsets = pass.weights.data() + matrix(pass.weights).size();
        if (bias) vector_for(y.rows, y.cols, [=](Index i, Index j) { y(i, j) = offsets[j]; });
        multiply(pass.inputs[0], transposed(matrix(pass.weights)), y, bias ? Write::add : Write::replace);
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const View<const float> above = gradients.output;
        if (!gradients.inputs[0].empty()) multiply(above, matrix(pass.weights), gradients.inputs[0]);
        if (gradients.wanted != Wanted::all) return;
        multiply(transposed(above), pass.inputs[0], matrix(gradients.weights), Write::add);
        if (bias) add_rows(above, gradients.weights.last(count));
    }

private:
    template <class T>
    View<T> matrix(std::span<T> weights) const {
        return {weights.data(), count, weight_shape[1]};
    }
};

}  // namespace steinlab
