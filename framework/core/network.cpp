#include <steinlab/network.hpp>
#include <steinlab/target.hpp>

#include <fmt/core.h>

#include <map>

namespace steinlab {

void Layer::declare_kind(Options& options) {
    options.add("name", name, "What other layers and the results call it; by default its type and a number");
    options.add("inputs", inputs, R"(Names of earlier layers, or "input"; by default the layer before it)");
}

const Shape& Layer::single(std::span<const Shape> shapes) const {
    if (shapes.size() != 1) refuse("inputs", "must name one layer.");
    return shapes[0];
}

Network::Network(const Shape& input, const std::vector<std::shared_ptr<Layer>>& layers) : input_(input) {
    std::vector<std::string> names{"input"};
    std::map<std::string, int> seen;
    for (const auto& layer : layers) {
        const std::string& type = layer->origin->type;
        const int number = ++seen[type];
        if (layer->name.empty()) layer->name = fmt::format("{}{}", type, number);
        if (std::ranges::count(names, layer->name) > 0) layer->refuse("name", "is taken by an earlier layer.");

        Node node{layer, {}, {}, nodes_.empty() ? 0 : weight_count()};
        for (const std::string& source : layer->inputs) {
            const auto found = std::ranges::find(names, source);
            if (found == names.end()) layer->refuse("inputs", "must name earlier layers." + suggest(source, names));
            node.inputs.push_back(found - names.begin());
        }
        if (node.inputs.empty()) node.inputs.push_back(std::ssize(nodes_));

        std::vector<Shape> shapes;
        shapes.reserve(node.inputs.size());
        for (const Index value : node.inputs) shapes.push_back(value == 0 ? input : nodes_[value - 1].shape);
        node.shape = layer->connect(shapes);
        for (const Parameter& parameter : layer->parameters()) node.size += element_count(parameter.shape);
        names.push_back(layer->name);
        nodes_.push_back(std::move(node));
    }
}

std::vector<std::string> Network::weight_names() const {
    std::vector<std::string> names;
    for (const Node& node : nodes_) {
        for (const Parameter& parameter : node.layer->parameters()) {
            std::ranges::move(element_names(node.layer->name + "." + parameter.name, parameter.shape),
                              std::back_inserter(names));
        }
    }
    return names;
}

void Network::initialize(Random& random, std::span<float> weights) const {
    std::ranges::fill(weights, 0.0F);
    for (const Node& node : nodes_) node.layer->initialize(random, weights.subspan(node.offset, node.size));
}

Pass Network::pass_of(Index node, std::span<const float> weights, Tape& tape) const {
    tape.input_views.clear();
    for (const Index value : nodes_[node].inputs) {
        tape.input_views.push_back(value == 0 ? tape.input : View<const float>(tape.values[value - 1]));
    }
    return {tape.input_views, tape.values[node], weights.subspan(nodes_[node].offset, nodes_[node].size)};
}

View<const float> Network::forward(std::span<const float> weights, View<const float> input, Tape& tape) const {
    tape.input = input;
    tape.values.resize(nodes_.size());
    for (Index i = 0; i < std::ssize(nodes_); ++i) {
        tape.values[i].resize(input.rows, element_count(nodes_[i].shape));
        nodes_[i].layer->forward(pass_of(i, weights, tape));
    }
    return tape.values.back();
}

void Network::backward(std::span<const float> weights, View<const float> upstream, Tape& tape,
                       std::span<float> gradient) const {
    tape.gradients.resize(nodes_.size());
    tape.reached.assign(nodes_.size(), false);
    tape.gradients.back().assign(upstream);
    tape.reached.back() = true;
    for (Index i = std::ssize(nodes_) - 1; i >= 0; --i) {
        const Node& node = nodes_[i];
        const auto own = gradient.subspan(node.offset, node.size);
        if (!tape.reached[i]) {
            std::ranges::fill(own, 0.0F);
            continue;
        }
        tape.shares.resize(std::max(tape.shares.size(), node.inputs.size()));
        tape.gradient_views.clear();
        for (std::size_t k = 0; k < node.inputs.size(); ++k) {
            const Index source = node.inputs[k] - 1;
            tape.gradient_views.push_back(source < 0 ? View<float>()
                                                     : tape.shares[k].resize(upstream.rows, tape.values[source].cols));
        }
        node.layer->backward(pass_of(i, weights, tape), {tape.gradients[i], tape.gradient_views, own});
        for (std::size_t k = 0; k < node.inputs.size(); ++k) {
            const Index source = node.inputs[k] - 1;
            if (source < 0) continue;
            if (tape.reached[source]) {
                float* sum = tape.gradients[source].data;
                const float* share = tape.shares[k].data;
                vector_for(tape.shares[k].size(), [=](Index e) { sum[e] += share[e]; });
            } else {
                tape.gradients[source].swap(tape.shares[k]);
                tape.reached[source] = true;
            }
        }
    }
}

}  // namespace steinlab
