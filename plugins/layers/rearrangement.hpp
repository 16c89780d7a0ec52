#pragma once

#include <steinlab/layer.hpp>

namespace steinlab {

/// A layer each of whose outputs is one of its inputs, or zero.
class Rearrangement : public Layer {
public:
    void forward(const Pass& pass) const final {
        for (Index e = 0; e < pass.output.rows; ++e) {
            const float* x = &pass.inputs[0](e, 0);
            float* y = &pass.output(e, 0);
            for (std::size_t i = 0; i < sources.size(); ++i) y[i] = sources[i] < 0 ? 0 : x[sources[i]];
        }
    }

    void backward(const Pass& pass, const Gradients& gradients) const final {
        std::ranges::fill(gradients.inputs[0].flat(), 0.0F);
        for (Index e = 0; e < pass.output.rows; ++e) {
            const float* above = &gradients.output(e, 0);
            float* below = &gradients.inputs[0](e, 0);
            for (std::size_t i = 0; i < sources.size(); ++i) {
                if (sources[i] >= 0) below[sources[i]] = above[i];
            }
        }
    }

protected:
    /// Gives the same numbers another shape, keeping the order that they have with channels first.
    Shape reshape(const Shape& from, const Shape& to) {
        const Index size = element_count(from);
        const auto place = [&](const Shape& shape, Index rank) {
            const Index pixels = size / shape.back();
            return rank % pixels * shape.back() + rank / pixels;
        };
        sources.resize(size);
        for (Index rank = 0; rank < size; ++rank) sources[place(to, rank)] = static_cast<int>(place(from, rank));
        return to;
    }

    /// For each output, its input (no two the same), or −1.
    std::vector<int> sources;
};

}  // namespace steinlab
