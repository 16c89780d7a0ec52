#pragma once

#include <steinlab/network.hpp>
#include <steinlab/predictions.hpp>

namespace steinlab {

/// One network with its weights: what a trainer makes, and what model.safetensors holds.
struct STEINLAB_API FittedNetwork {
    Network network;
    std::vector<float> weights;
    Matrix<float> packed;
    Likelihood likelihood = Likelihood::categorical;
    /// For a gaussian likelihood, on the scaled response.
    float log_noise_precision = 0;
    /// How many noisy passes make a prediction; with 0, one pass without noise does.
    int samples = 0;

    FittedNetwork() = default;
    /// The weights are still to be set and packed.
    FittedNetwork(Network layers, Likelihood kind);

    /// With `Detail::scores` the noise is off, which is quick and a little overconfident.
    Predictions predict(const Data& data, std::span<const Index> rows, Detail detail, Random random) const;

    /// The bytes of model.safetensors.
    std::string save(const Layout& layout) const;
};

/// The contents of a model.safetensors.
struct STEINLAB_API SavedNetwork {
    Architecture architecture;
    Layout layout;
    float log_noise_precision = 0;
    int samples = 0;

    /// `asker` gets the layers from the host.
    SavedNetwork(const std::filesystem::path& file, const Plugin& asker);
    FittedNetwork fitted() const;
};

}  // namespace steinlab
