#include "surgery.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

namespace steinlab {

Surgery::Surgery(const Architecture& architecture, const Plugin& trainer)
    : layers(architecture.layers), architecture_(architecture), trainer_(trainer) {}

bool Surgery::is_variational(Index node) const {
    return std::ranges::count(architecture_.layers[node]->parameters(), Parameter::Role::variance, &Parameter::role) >
           0;
}

Index Surgery::find_classifier(const std::string& name) const {
    std::vector<std::string> names;
    for (Index node = std::ssize(layers) - 1; node >= 0; --node) {
        if (layers[node]->filters_option() == nullptr) continue;
        if (name.empty() || layers[node]->name == name) return node;
        names.push_back(layers[node]->name);
    }
    trainer_.refuse("classifier", "must name a linear or convolution layer." + suggest(name, names));
}

void Surgery::replace_classifier(Index node, Index outputs) {
    layers[node] = layers[node]->vary<Layer>(fmt::format("{{ {} = {} }}", layers[node]->filters_option(), outputs));
    fresh_ = layers[node]->name;
}

std::vector<Index> Surgery::match(const std::vector<std::string>& patterns, Index spared) const {
    std::vector<std::string> names;
    std::vector<Index> nodes;
    std::vector<bool> used(patterns.size());
    for (Index node = 0; node < std::ssize(layers); ++node) {
        if (layers[node]->filters_option() == nullptr || node == spared) continue;
        names.push_back(layers[node]->name);
        for (std::size_t p = 0; p < patterns.size(); ++p) {
            if (fnmatch(patterns[p].c_str(), names.back().c_str(), 0) != 0) continue;
            used[p] = true;
            if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
        }
    }
    if (const auto unused = std::ranges::find(used, false); unused != used.end()) {
        const std::string& pattern = patterns[unused - used.begin()];
        trainer_.refuse("layers", fmt::format(R"(has "{}", which fits no linear or convolution layer{}.{})", pattern,
                                              spared >= 0 ? " but the classifier" : "", suggest(pattern, names)));
    }
    return nodes;
}

void Surgery::make_variational(Index node, const std::string& options) {
    const std::string type = (is_variational(node) ? "" : "variational_") + layers[node]->origin->type;
    layers[node] = layers[node]->vary<Layer>(fmt::format(R"({{ type = "{}", {} }})", type, options));
}

FittedNetwork Surgery::finish(const Layout& layout, Random random) const {
    FittedNetwork fitted(Network(architecture_.input, layers), architecture_.likelihood);
    require_outputs(trainer_, fitted.network, fitted.likelihood, layout);
    fitted.network.initialize(random, architecture_.values, fitted.weights, fresh_);
    fitted.network.pack(fitted.weights, fitted.packed.flat());
    return fitted;
}

}  // namespace steinlab
