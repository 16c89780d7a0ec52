#pragma once

#include <steinlab/algorithm.hpp>
#include <steinlab/fitted.hpp>

namespace steinlab {

/// Fits one network, with a variance on its weights, in place of a sampler's particles.
class STEINLAB_API Trainer : public Algorithm {
public:
    static constexpr const char* kind = "trainer";

    /// Checks the options against the network and the data, which outlive it. Slow work belongs in `set_up`.
    virtual void start(const Architecture& architecture, const Data& data, Random random) = 0;

    /// The network as it stands.
    virtual const FittedNetwork& fitted() const = 0;

    /// By layer, for those that hold any. By default the layers are asked.
    virtual LayerInformation information() const;

    /// If the information is a task's embedding: what tells the frozen network from others, as embeddings from
    /// different ones cannot be compared.
    virtual std::string probe() const { return {}; }
};

}  // namespace steinlab
