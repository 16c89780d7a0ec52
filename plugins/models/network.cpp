#include "network_model.hpp"

namespace {

using namespace steinlab;

struct Listed final : NetworkModel {
    Slots<Layer> layers;

    void declare(Options& options) override {
        options.add("layers", layers, "In order; the last gives the mean, or the logits").required();
        NetworkModel::declare(options);
    }

    Architecture describe(const Shape& input) override { return {input, layers.all()}; }
};

}  // namespace

STEINLAB_PLUGIN(Listed, "network", "A neural network from a list of layers");
