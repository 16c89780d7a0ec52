#include "networks.hpp"

namespace steinlab::testing {

Bench::Bench(const Shape& input, const Words& settings) : network(input, {}) {
    for (const std::string& setting : settings) network.append(make<Layer>(setting));
    weights = gradient = std::vector<float>(network.weight_count());
    packed.resize(1, network.packed_count());
    Random random(1);
    network.initialize(random, {}, weights);
    pack();
}

std::span<float> Bench::part(const std::string& name, std::vector<float>& from) const {
    const auto found = std::ranges::find(network.parts(), name, &Network::Part::name);
    return found == network.parts().end() ? std::span<float>() : found->range.of(std::span(from));
}

Matrix<float> Bench::forward(View<const float> input, std::vector<float> noise, bool training) {
    const bool is_noisy = !noise.empty();
    noise_ = [noise = std::move(noise)](std::span<float> values) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = noise[i % noise.size()];
    };
    return Matrix<float>(
        network.forward({weights, packed.flat(), is_noisy ? &noise_ : nullptr, training}, input, tape));
}

double Bench::compression(float factor) {
    double loss = 0;
    for (const Network::Node& node : network.nodes()) {
        loss += node.layer->compression(node.weights.of(std::span(weights)), node.packed.of(packed.flat()), factor,
                                        node.weights.of(std::span(gradient)), Wanted::all);
    }
    return loss;
}

std::string idx_file(const Shape& shape, const std::string& bytes) {
    std::string file{'\0', '\0', '\x08', static_cast<char>(shape.size())};
    for (const Index extent : shape) {
        for (const int shift : {24, 16, 8, 0}) file += static_cast<char>(extent >> shift);
    }
    return file + bytes;
}

std::string bars_recipe(const Scratch& scratch, int count) {
    std::string pixels;
    std::string labels;
    Random random(1);
    for (int i = 0; i < 3 * count; ++i) {
        labels += static_cast<char>(i % 3);
        for (int e = 0; e < 64; ++e)
            pixels += static_cast<char>(random.below(100) + (e / 8 == 1 + 2 * (i % 3) ? 150 : 0));
    }
    scratch.write("bars.idx", idx_file({std::ssize(labels), 8, 8}, pixels));
    scratch.write("labels.idx", idx_file({std::ssize(labels)}, labels));
    return scratch.write("bars.toml", R"(
data = { type = "images", path = "bars.idx", labels = "labels.idx", test_fraction = 0.25, mean = 0.25, sd = 0.25 }
[model]
type = "network"
layers = [{ type = "conv2d", filters = 4, size = 3 }, "batch_norm", "relu", { type = "max_pool", size = 2 }, "flatten",
          { type = "linear", units = 8 }, "tanh", { type = "linear", units = 3 }]
)");
}

std::vector<double> csv_column(const std::string& text, const std::string& name) {
    const Scratch scratch;
    scratch.write("t.csv", text);
    return Outcome{.out = {}, .error = {}, .folder = scratch.path}.column("t.csv", name);
}

}  // namespace steinlab::testing
