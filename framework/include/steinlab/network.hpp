#pragma once

#include <steinlab/data.hpp>
#include <steinlab/layer.hpp>
#include <steinlab/likelihood.hpp>
#include <steinlab/tensors.hpp>

namespace steinlab {

/// A network as a model describes it.
struct Architecture {
    Shape input;
    std::vector<std::shared_ptr<Layer>> layers;
    /// Trained values, as `LAYER.PARAMETER`. Empty for a new network.
    Tensors values{};
    Likelihood likelihood = Likelihood::categorical;
};

/// A graph of layers with one input and one output. Its weights are one flat array that the caller owns.
class STEINLAB_API Network {
public:
    /// A part of a flat array.
    struct Range {
        Index offset = 0;
        Index size = 0;

        template <class T>
        std::span<T> of(std::span<T> all) const {
            return all.subspan(offset, size);
        }
    };

    struct Node {
        std::shared_ptr<Layer> layer;
        /// Indices of values: 0 is the network's input, and i + 1 the output of node i.
        std::vector<Index> inputs;
        Shape shape{};
        Range weights{};
        Range packed{};
    };

    /// A parameter under its full name, `LAYER.PARAMETER`.
    struct Part : Parameter {
        Index node;
        Range range;
    };

    /// What a pass runs with. It must last until `backward` is done.
    struct Setup {
        std::span<const float> weights;
        std::span<const float> packed;
        const Noise* noise = nullptr;
        bool training = false;
    };

    /// The values of one pass. Each thread needs its own.
    struct Tape {
        Setup setup;
        View<const float> input;
        std::vector<Matrix<float>> values, saved, gradients, shares, spare;
        std::vector<char> is_needed;
        std::vector<View<const float>> input_views;
        std::vector<View<float>> gradient_views;

        View<const float> value(Index index) const { return index == 0 ? input : View<const float>(values[index - 1]); }
    };

    Network() = default;
    /// Connects `layers`, each of which reads earlier ones or "input". The last gives the output.
    Network(Shape input, const std::vector<std::shared_ptr<Layer>>& layers);
    /// Connects one more.
    void append(const std::shared_ptr<Layer>& layer);

    const std::vector<Node>& nodes() const { return nodes_; }
    const std::vector<Part>& parts() const { return parts_; }
    const Shape& shape_of(Index value) const { return value == 0 ? input_ : nodes_[value - 1].shape; }
    Index input_size() const { return element_count(input_); }
    Index output_size() const { return element_count(nodes_.back().shape); }
    Index weight_count() const { return weight_count_; }
    Index packed_count() const { return packed_count_; }
    /// How many examples to put through at once: few enough to stay in the cache, and enough to pay for reading
    /// the weights.
    Index block_rows() const;

    /// Takes what `known` has of the weights, except for the layer named `fresh`, and starts the rest. A known array of
    /// another shape is an InputError.
    void initialize(Random& random, const Tensors& known, std::span<float> weights, std::string_view fresh = {}) const;
    /// `changed` is by node; empty means all.
    void pack(std::span<const float> weights, std::span<float> packed, std::span<const Wanted> changed = {}) const;

    /// The outputs for `input`, an example to a row. They live on `tape`.
    View<const float> forward(const Setup& setup, View<const float> input, Tape& tape) const;
    /// After `forward`, adds the gradient of Σ(outputs · upstream) by the weights. `wanted` is by node; empty means
    /// all.
    void backward(View<const float> upstream, Tape& tape, std::span<float> gradient,
                  std::span<const Wanted> wanted = {}) const;

private:
    Pass pass_of(Index node, Tape& tape) const;

    Shape input_;
    std::vector<Node> nodes_;
    std::vector<Part> parts_;
    std::map<std::string, Index> values_by_name_{{"input", 0}};
    std::map<std::string, int> type_counts_;
    Index weight_count_ = 0;
    Index packed_count_ = 0;
};

/// How many outputs a network needs for these data.
inline Index outputs_for(Likelihood likelihood, const Layout& layout) {
    return likelihood == Likelihood::categorical ? std::ssize(layout.classes) : 1;
}

/// Refuses a network that has another number, in the name of `owner`.
STEINLAB_API void require_outputs(const Plugin& owner, const Network& network, Likelihood likelihood,
                                  const Layout& layout);

}  // namespace steinlab
