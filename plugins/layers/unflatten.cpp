#include "rearrangement.hpp"

#include <steinlab/tensors.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

struct Unflatten final : Rearrangement {
    std::vector<int> shape;

    void declare(Options& options) override {
        options.add("shape", shape, "Channels, height and width").required().at_least(1);
    }

    Shape connect(std::span<const Shape> shapes) override {
        const Index size = element_count(single(shapes));
        if (shape.size() != 3 || checked_count({shape.begin(), shape.end()}) != size) {
            refuse("shape", fmt::format("must be three numbers whose product is the input's {}.", size));
        }
        return reshape(shapes[0], {shape[1], shape[2], shape[0]});
    }
};

}  // namespace

STEINLAB_PLUGIN(Unflatten, "unflatten", "A list of numbers as an image");
