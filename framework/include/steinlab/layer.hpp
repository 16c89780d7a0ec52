#pragma once

#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

namespace steinlab {

/// One array among a layer's weights.
struct Parameter {
    enum class Role {
        weight,
        /// Describes the noise on the weights. It is fitted by trainers, and is no part of a particle.
        variance,
        /// A running average. In training its "gradient" is the batch's value less its own, times the batch's size.
        statistic
    };

    std::string name;
    Shape shape;
    Role role = Role::weight;
};

/// Fills an array with standard normal numbers.
using Noise = std::function<void(std::span<float>)>;

/// A batch on its way through one layer. Each view holds an example to a row, with no gap between rows.
/// An image's shape is {height, width, channels}.
struct Pass {
    std::span<const View<const float>> inputs;
    View<float> output;
    /// The layer's parameters, one after the other, and what `pack` made of them.
    std::span<const float> weights;
    std::span<const float> packed{};
    /// Room for `saved_size()` numbers for each example, from `forward` to `backward`.
    std::span<float> saved{};
    /// Null if the noise is off.
    const Noise* noise = nullptr;
    /// Whether the layer may use the batch's own statistics.
    bool training = false;
};

/// Which of a layer's parameters need a gradient.
enum class Wanted { nothing, variances, all };

/// The way back.
struct Gradients {
    View<const float> output;
    /// To be overwritten, unless empty. That of a layer with one input and no parameters never is.
    std::span<const View<float>> inputs;
    /// To be added to, summed over the examples. It has the layout of `Pass::weights`.
    std::span<float> weights;
    Wanted wanted = Wanted::all;
};

/// What a layer with noise on its weights holds, by filter.
struct Information {
    /// 1/σ², or a mean Fisher information.
    std::vector<double> precision{};
    /// The prior's precision 1/λ².
    double scale = 1;
    /// KL(q ‖ prior).
    std::vector<double> nats{};
};

/// By layer, under the layers' names.
using LayerInformation = std::vector<std::pair<std::string, Information>>;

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

    /// Room for whatever is best worked out only when the weights change, such as another layout of them.
    virtual Index packed_size() const { return 0; }
    /// After a call with `Wanted::all`, `changed` says which parameters are new.
    virtual void pack(std::span<const float> /*weights*/, std::span<float> /*packed*/, Wanted /*changed*/) const {}
    virtual Index saved_size() const { return 0; }

    virtual void forward(const Pass& pass) const = 0;
    /// `pass` is as `forward` left it.
    virtual void backward(const Pass& pass, const Gradients& gradients) const = 0;

    /// For a layer of filters, whose first parameter has a row for each: the option that sets their number.
    /// Trainers can replace such a layer by the plugin `variational_TYPE`.
    virtual const char* filters_option() const { return nullptr; }

    // For layers that have parameters of role `variance`.

    /// Sets them to suit the weights.
    virtual void initialize_variances(std::span<float> /*weights*/) const {}
    /// The compression loss 2 KL(q ‖ prior). Adds `factor` times its gradient by what is `wanted`.
    virtual double compression(std::span<const float> /*weights*/, std::span<const float> /*packed*/, float /*factor*/,
                               std::span<float> /*gradient*/, Wanted /*wanted*/) const {
        return 0;
    }
    virtual Information information(std::span<const float> /*weights*/) const { return {}; }

    void declare_kind(Options& options) final;

    /// Its place in the graph. By default a layer is named after its type and reads the one before it.
    std::string name;
    std::vector<std::string> inputs;

protected:
    /// The shape of the only input; refuses several.
    const Shape& single(std::span<const Shape> shapes) const;
    /// The same, and it must be an image.
    const Shape& single_image(std::span<const Shape> shapes) const;
};

/// `28×28×1`
STEINLAB_API std::string shape_text(const Shape& shape);

}  // namespace steinlab
