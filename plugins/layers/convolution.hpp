#pragma once

#include "filters.hpp"

namespace steinlab {

/// A convolution through oneDNN. The weights are filters × channels of a group × height × width, as in PyTorch.
class Convolution final : public Filters {
public:
    Convolution();
    ~Convolution() override;

    void declare(Options& options) override;
    const char* filters_option() const override { return "filters"; }
    Shape connect(std::span<const Shape> shapes) override;
    Index packed_size() const override;
    void pack(std::span<const float> weights, std::span<float> packed, Wanted changed) const override;
    void forward(const Pass& pass) const override;
    void backward(const Pass& pass, const Gradients& gradients) const override;

private:
    struct Plans;

    WindowOptions window_options_{.size = {}, .stride = {1}};
    std::unique_ptr<Plans> plans_;
};

}  // namespace steinlab
