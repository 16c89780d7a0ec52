#include "network_model.hpp"

#include <steinlab/fitted.hpp>

namespace {

using namespace steinlab;

struct Earlier final : NetworkModel {
    std::filesystem::path path;
    Architecture saved;

    void declare(Options& options) override {
        options.add("path", path, "The folder of a trainer's run, or its model.safetensors").required();
        NetworkModel::declare(options);
    }

    void open() override {
        if (is_directory(path) && !exists(path / "model.safetensors"))
            refuse("path", "holds no model.safetensors. Only trainers write one.");
        SavedNetwork network(is_directory(path) ? path / "model.safetensors" : path, *this);
        saved = std::move(network.architecture);
        expected_inputs = network.layout;
    }

    Architecture describe(const Shape& input) override {
        saved.input = input;
        return std::move(saved);
    }
};

}  // namespace

STEINLAB_PLUGIN(Earlier, "run", "The network that an earlier run trained, with its scaling");
