#pragma once

#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

namespace steinlab {

/// One array among a layer's weights.
struct Parameter {
    std::string name;
    Shape shape;
};

/// A batch on its way through one layer. Each view holds an example to a row, with no gap between rows.
struct Pass {
    std::span<const View<const float>> inputs;
    View<float> output;
    /// The layer's parameters, one after the other.
    std::span<const float> weights;
};

/// The way back. The layer overwrites each gradient that is not empty.
struct Gradients {
    View<const float> output;
    std::span<const View<float>> inputs;
    /// Summed over the examples.
    std::span<float> weights;
};

/// A node of a network. It holds no weights, so one layer serves every particle; after `connect` its const
/// functions may be called from several threads.
class STEINLAB_API Layer : public Plugin {
public:
    static constexpr const char* kind = "layer";

    /// Takes the shape of one example at each input, refuses those that do not fit, and returns the output's.
    virtual Shape connect(std::span<const Shape> inputs) = 0;

    virtual std::vector<Parameter> parameters() const { return {}; }
    /// Writes starting values over zeros.
    virtual void initialize(Random& /*random*/, std::span<float> /*weights*/) const {}

    virtual void forward(const Pass& pass) const = 0;
    /// `pass` is as `forward` left it.
    virtual void backward(const Pass& pass, const Gradients& gradients) const = 0;

    void declare_kind(Options& options) override;

    /// Its place in the graph. By default a layer is named after its type and reads the one before it.
    std::string name;
    std::vector<std::string> inputs;

protected:
    /// The shape of the only input; refuses several.
    const Shape& single(std::span<const Shape> shapes) const;
};

}  // namespace steinlab
