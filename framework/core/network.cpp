#include <steinlab/network.hpp>
#include <steinlab/simd.hpp>

#include <fmt/ranges.h>

#include <bit>

namespace steinlab {

std::string shape_text(const Shape& shape) {
    return shape.empty() ? "a scalar" : fmt::format("{}", fmt::join(shape, "×"));
}

void Layer::declare_kind(Options& options) {
    options.add("name", name, "What other layers and the results call it; by default its type and a number");
    options.add("inputs", inputs, R"(Names of earlier layers, or "input"; by default the layer before it)");
}

const Shape& Layer::single(std::span<const Shape> shapes) const {
    if (shapes.size() != 1) refuse("inputs", "must name one layer.");
    return shapes[0];
}

const Shape& Layer::single_image(std::span<const Shape> shapes) const {
    if (single(shapes).size() != 3)
        refuse("", fmt::format("needs an image, and gets {} numbers.", shape_text(shapes[0])));
    return shapes[0];
}

void require_outputs(const Plugin& owner, const Network& network, Likelihood likelihood, const Layout& layout) {
    if (network.output_size() == outputs_for(likelihood, layout)) return;
    owner.refuse(
        "",
        fmt::format(
            R"(has a network whose last layer, "{}", gives {} outputs, and the {} likelihood of these data needs {}.)",
            network.nodes().back().layer->name, network.output_size(), name_of(likelihood),
            outputs_for(likelihood, layout)));
}

Network::Network(Shape input, const std::vector<std::shared_ptr<Layer>>& layers) : input_(std::move(input)) {
    for (const auto& layer : layers) append(layer);
}

void Network::append(const std::shared_ptr<Layer>& layer) {
    const int number = ++type_counts_[layer->origin->type];
    if (layer->name.empty()) layer->name = fmt::format("{}{}", layer->origin->type, number);
    if (values_by_name_.contains(layer->name)) layer->refuse("name", "is taken by an earlier layer.");

    Node node{layer, {}};
    for (const std::string& source : layer->inputs) {
        if (!values_by_name_.contains(source)) {
            std::vector<std::string> names;
            for (const auto& [name, value] : values_by_name_) names.push_back(name);
            layer->refuse("inputs", "must name earlier layers." + suggest(source, names));
        }
        node.inputs.push_back(values_by_name_[source]);
    }
    if (node.inputs.empty()) node.inputs.push_back(std::ssize(nodes_));
    std::vector<Shape> shapes;
    shapes.reserve(node.inputs.size());
    for (const Index value : node.inputs) shapes.push_back(shape_of(value));
    node.shape = layer->connect(shapes);

    const auto count = [&](const Shape& shape, Index before) {
        const auto size = checked_count(shape);
        if (size && before + *size <= max_tensor_size) return *size;
        layer->refuse("", fmt::format("needs {} numbers, which is more than the limit of {}.", shape_text(shape),
                                      max_tensor_size));
    };
    count(node.shape, 0);
    node.weights.offset = weight_count_;
    for (Parameter parameter : layer->parameters()) {
        parameter.name = fmt::format("{}.{}", layer->name, parameter.name);
        parts_.push_back({parameter, std::ssize(nodes_), {weight_count_, count(parameter.shape, weight_count_)}});
        weight_count_ += parts_.back().range.size;
    }
    node.weights.size = weight_count_ - node.weights.offset;
    node.packed = {packed_count_, layer->packed_size()};
    packed_count_ += divide_up(node.packed.size, 16) * 16;  // each on a cache line
    nodes_.push_back(std::move(node));
    values_by_name_[layer->name] = std::ssize(nodes_);
}

Index Network::block_rows() const {
    constexpr Index cache_floats = 1 << 16;
    Index values = input_size();
    for (const Node& node : nodes_) values += element_count(node.shape);
    const Index rows = std::max(cache_floats, 2 * weight_count_) / values;
    return static_cast<Index>(std::bit_floor(static_cast<std::size_t>(std::clamp<Index>(rows, 2, 128))));
}

void Network::initialize(Random& random, const Tensors& known, std::span<float> weights, std::string_view fresh) const {
    const Tensors nothing;
    std::ranges::fill(weights, 0.0F);
    auto first = parts_.begin();
    for (Index i = 0; i < std::ssize(nodes_); ++i) {
        const Node& node = nodes_[i];
        const Tensors& given = node.layer->name == fresh ? nothing : known;
        const std::span parts(first,
                              std::find_if(first, parts_.end(), [&](const Part& part) { return part.node != i; }));
        first += std::ssize(parts);
        const auto is_variance = [](const Part& part) { return part.role == Parameter::Role::variance; };
        if (std::ranges::any_of(parts,
                                [&](const Part& part) { return !is_variance(part) && !given.contains(part.name); })) {
            node.layer->initialize(random, node.weights.of(weights));
        }
        const auto take = [&](bool variances) {
            for (const Part& part : parts) {
                const auto found = given.find(part.name);
                if (is_variance(part) != variances || found == given.end()) continue;
                if (found->second.shape == part.shape) {
                    std::ranges::copy(found->second.values, part.range.of(weights).begin());
                } else if (!variances) {
                    node.layer->refuse(
                        "", fmt::format(R"(needs "{}" to be {}, and the trained weights have {}.)", part.name,
                                        shape_text(part.shape), shape_text(found->second.shape)));
                }
            }
        };
        take(false);
        node.layer->initialize_variances(node.weights.of(weights));
        take(true);
    }
}

void Network::pack(std::span<const float> weights, std::span<float> packed, std::span<const Wanted> changed) const {
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
        const Node& node = nodes_[i];
        const Wanted what = changed.empty() ? Wanted::all : changed[i];
        if (node.packed.size > 0 && what != Wanted::nothing)
            node.layer->pack(node.weights.of(weights), node.packed.of(packed), what);
    }
}

Pass Network::pass_of(Index node, Tape& tape) const {
    tape.input_views.clear();
    for (const Index value : nodes_[node].inputs) tape.input_views.push_back(tape.value(value));
    const Setup& setup = tape.setup;
    return {tape.input_views,
            tape.values[node],
            nodes_[node].weights.of(setup.weights),
            nodes_[node].packed.of(setup.packed),
            tape.saved[node].flat(),
            setup.noise,
            setup.training};
}

View<const float> Network::forward(const Setup& setup, View<const float> input, Tape& tape) const {
    tape.setup = setup;
    tape.input = input;
    tape.values.resize(std::max(tape.values.size(), nodes_.size()));
    tape.saved.resize(tape.values.size());
    for (Index i = 0; i < std::ssize(nodes_); ++i) {
        tape.values[i].resize(input.rows, element_count(nodes_[i].shape));
        tape.saved[i].resize(input.rows, nodes_[i].layer->saved_size());
        nodes_[i].layer->forward(pass_of(i, tape));
    }
    return tape.value(std::ssize(nodes_));
}

void Network::backward(View<const float> upstream, Tape& tape, std::span<float> gradient,
                       std::span<const Wanted> wanted) const {
    const Index count = std::ssize(nodes_);
    const auto wanted_of = [&](Index i) {
        return nodes_[i].weights.size == 0 ? Wanted::nothing : wanted.empty() ? Wanted::all : wanted[i];
    };
    // A value needs its gradient only if something wanted lies at or before it.
    tape.is_needed.assign(count + 1, 0);
    for (Index i = 0; i < count; ++i) {
        const bool feeds =
            std::ranges::any_of(nodes_[i].inputs, [&](Index value) { return tape.is_needed[value] != 0; });
        tape.is_needed[i + 1] = feeds || wanted_of(i) != Wanted::nothing ? 1 : 0;
    }
    // Gradients pass through a few buffers that are used again while they are still in the cache.
    const auto acquire = [&](Matrix<float>& matrix, Index cols) {
        if (!tape.spare.empty()) {
            matrix.swap(tape.spare.back());
            tape.spare.pop_back();
        }
        return matrix.resize(upstream.rows, cols);
    };
    tape.gradients.clear();
    tape.gradients.resize(count + 1);
    std::ranges::copy(upstream.flat(), acquire(tape.gradients[count], upstream.cols).data);

    for (Index i = count - 1; i >= 0; --i) {
        const Node& node = nodes_[i];
        if (tape.gradients[i + 1].empty()) continue;
        tape.shares.resize(std::max(tape.shares.size(), node.inputs.size()));
        tape.gradient_views.clear();
        for (std::size_t k = 0; k < node.inputs.size(); ++k) {
            const Index value = node.inputs[k];
            tape.gradient_views.push_back(tape.is_needed[value] != 0 ? acquire(tape.shares[k], tape.value(value).cols)
                                                                     : View<float>());
        }
        if (tape.is_needed[i + 1] != 0) {
            node.layer->backward(pass_of(i, tape),
                                 {tape.gradients[i + 1], tape.gradient_views, node.weights.of(gradient), wanted_of(i)});
        }
        tape.spare.push_back(std::move(tape.gradients[i + 1]));
        for (std::size_t k = 0; k < node.inputs.size(); ++k) {
            if (tape.gradient_views[k].empty()) continue;
            Matrix<float>& sum = tape.gradients[node.inputs[k]];
            if (sum.empty()) {
                sum.swap(tape.shares[k]);
                continue;
            }
            vector_for(sum.size(), [to = sum.data, share = tape.shares[k].data](Index e) { to[e] += share[e]; });
            tape.spare.push_back(std::move(tape.shares[k]));
        }
    }
}

}  // namespace steinlab
