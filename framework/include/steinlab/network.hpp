#pragma once

#include <steinlab/layer.hpp>

namespace steinlab {

/// A graph of layers with one input and one output. Its weights are one flat array that the caller owns.
class STEINLAB_API Network {
public:
    struct Node {
        std::shared_ptr<Layer> layer;
        /// Indices of values: 0 is the network's input, and i + 1 the output of node i.
        std::vector<Index> inputs;
        Shape shape;
        /// Its part of the weights.
        Index offset = 0;
        Index size = 0;
    };

    /// The values of one pass. Each thread needs its own.
    struct Tape {
        std::vector<Matrix<float>> values;
        std::vector<Matrix<float>> gradients;
        std::vector<Matrix<float>> shares;
        std::vector<bool> reached;
        std::vector<View<const float>> input_views;
        std::vector<View<float>> gradient_views;
        View<const float> input;
    };

    Network() = default;
    /// Connects `layers`, each of which reads earlier ones or "input". The last gives the output.
    Network(const Shape& input, const std::vector<std::shared_ptr<Layer>>& layers);

    const std::vector<Node>& nodes() const { return nodes_; }
    Index input_size() const { return element_count(input_); }
    Index output_size() const { return element_count(nodes_.back().shape); }
    Index weight_count() const { return nodes_.back().offset + nodes_.back().size; }
    /// `linear1.weight[1,1]`, ...
    std::vector<std::string> weight_names() const;
    void initialize(Random& random, std::span<float> weights) const;

    /// The outputs for `input`, an example to a row. They live on `tape`.
    View<const float> forward(std::span<const float> weights, View<const float> input, Tape& tape) const;
    /// After `forward`, writes the gradient of Σ(outputs · upstream) by the weights.
    void backward(std::span<const float> weights, View<const float> upstream, Tape& tape,
                  std::span<float> gradient) const;

private:
    Pass pass_of(Index node, std::span<const float> weights, Tape& tape) const;

    Shape input_;
    std::vector<Node> nodes_;
};

}  // namespace steinlab
