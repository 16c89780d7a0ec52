#include "channels.hpp"

namespace {

using namespace steinlab;

/// The packed weights are a centre of 0 and a factor of 1.
struct Scale final : ChannelAffine {
    Index packed_size() const override { return 2 * channels; }

    void pack(std::span<const float> /*weights*/, std::span<float> packed, Wanted /*changed*/) const override {
        std::ranges::fill(packed.first(channels), 0.0F);
        std::ranges::fill(packed.last(channels), 1.0F);
    }

    void forward(const Pass& pass) const override { apply(pass, pass.packed.data(), &pass.packed[channels]); }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        apply_back(pass, gradients, pass.packed.data(), &pass.packed[channels], false);
    }
};

}  // namespace

STEINLAB_PLUGIN(Scale, "scale", "A factor and an offset for each channel");
