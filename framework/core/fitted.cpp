#include <steinlab/trainer.hpp>

#include "layout_json.hpp"
#include "shallow_json.hpp"

#include <fmt/format.h>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;
constexpr int model_format = 1;

}  // namespace

FittedNetwork::FittedNetwork(Network layers, Likelihood kind)
    : network(std::move(layers)),
      weights(network.weight_count()),
      packed(1, network.packed_count()),
      likelihood(kind) {}

Predictions FittedNetwork::predict(const Data& data, std::span<const Index> rows, Detail detail, Random random) const {
    const bool is_noisy = samples > 0 && detail == Detail::intervals;
    Ensemble ensemble{likelihood, is_noisy ? samples : 1, network.output_size(), {}, {}, network.block_rows()};
    ensemble.noise_sd.assign(ensemble.members, std::exp(-log_noise_precision / 2));
    ensemble.evaluate = [&](std::span<const Index> part, View<double> result) {
        thread_local Matrix<float> inputs;
        thread_local Network::Tape tape;
        Random stream = random.stream(part[0]);
        const Noise noise = [&](std::span<float> values) { stream.normals(values); };
        data.gather(part, inputs.resize(std::ssize(part), network.input_size()));
        for (Index m = 0; m < ensemble.members; ++m) {
            Ensemble::store(network.forward({weights, packed.flat(), is_noisy ? &noise : nullptr}, inputs, tape), m,
                            result);
        }
    };
    return steinlab::predict(ensemble, data, rows, detail);
}

std::string FittedNetwork::save(const Layout& layout) const {
    Safetensors file;
    for (const Network::Part& part : network.parts()) {
        const auto values = part.range.of(std::span(weights));
        file.tensors[part.name] = {part.shape, {values.begin(), values.end()}};
    }
    Json layers = Json::array();
    for (const Network::Node& node : network.nodes()) layers.push_back(node.layer->origin->setting(*node.layer));
    const Json description{
        {"format", model_format}, {"input", network.shape_of(0)},      {"layers", layers},
        {"layout", layout},       {"likelihood", name_of(likelihood)}, {"log_noise_precision", log_noise_precision},
        {"samples", samples}};
    file.metadata["steinlab"] = description.dump(-1, ' ', false, Json::error_handler_t::replace);
    return file.bytes();
}

SavedNetwork::SavedNetwork(const std::filesystem::path& file, const Plugin& asker) {
    Safetensors contents = Safetensors::read(file);
    try {
        const Json description = Json::parse(contents.metadata["steinlab"], is_shallow);
        if (description.at("format") != model_format) {
            throw InputError(fmt::format("{} has format {}, and this steinlab reads format {}.", file.string(),
                                         description["format"].dump(), model_format));
        }
        architecture = {description.at("input"), {}, std::move(contents.tensors)};
        for (const std::string setting : description.at("layers"))
            architecture.layers.push_back(asker.make<Layer>(setting));
        layout = description.at("layout");
        architecture.likelihood = likelihood_named(description.at("likelihood").get<std::string>());
        log_noise_precision = description.at("log_noise_precision");
        samples = description.at("samples");
    } catch (const Json::exception&) {
        architecture.layers.clear();
    }
    const bool is_sound = !architecture.layers.empty() && checked_count(architecture.input) > 0 &&
                          architecture.input == layout.shape && samples >= 0;
    if (!is_sound)
        throw InputError(fmt::format("{} does not describe a network as a steinlab trainer writes it.", file.string()));
    const Network network(architecture.input, architecture.layers);
    for (const Network::Part& part : network.parts()) {
        if (!architecture.values.contains(part.name))
            throw InputError(fmt::format(R"({} lacks the tensor "{}".)", file.string(), part.name));
    }
    if (network.output_size() != outputs_for(architecture.likelihood, layout) ||
        (architecture.likelihood == Likelihood::gaussian) != layout.classes.empty()) {
        throw InputError(fmt::format("{}: the network's outputs do not fit its classes.", file.string()));
    }
}

FittedNetwork SavedNetwork::fitted() const {
    FittedNetwork result(Network(architecture.input, architecture.layers), architecture.likelihood);
    Random unused;
    result.network.initialize(unused, architecture.values, result.weights);
    result.network.pack(result.weights, result.packed.flat());
    result.log_noise_precision = log_noise_precision;
    result.samples = samples;
    return result;
}

LayerInformation Trainer::information() const {
    LayerInformation layers;
    for (const Network::Node& node : fitted().network.nodes()) {
        Information held = node.layer->information(node.weights.of(std::span(fitted().weights)));
        if (!held.precision.empty()) layers.emplace_back(node.layer->name, std::move(held));
    }
    return layers;
}

}  // namespace steinlab
