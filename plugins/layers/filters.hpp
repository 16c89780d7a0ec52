#pragma once

#include "window.hpp"

#include <cmath>

namespace steinlab {

/// What linear and convolution layers have in common. The parameters are `weight`, with a row for each filter, and
/// `bias` if there is one.
class Filters : public Layer {
public:
    std::vector<Parameter> parameters() const final {
        std::vector<Parameter> all{{"weight", weight_shape}};
        if (bias) all.push_back({"bias", {count}});
        return all;
    }

    void initialize(Random& random, std::span<float> weights) const final {
        for (float& w : weights.first(count * fan_in()))
            w = static_cast<float>(random.normal() / std::sqrt(fan_in() + 1));
    }

    Index fan_in() const { return element_count(weight_shape) / count; }

    int count = 0;
    int groups = 1;
    bool bias = true;

    // Set by `connect`.
    Shape weight_shape;
    Window window;
};

}  // namespace steinlab
