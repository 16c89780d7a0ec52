#include "rearrangement.hpp"

#include <steinlab/tensors.hpp>

namespace {

using namespace steinlab;

struct Slice final : Rearrangement {
    std::vector<int> start{0, 0, 0};
    std::vector<int> size;
    std::vector<int> step{1, 1, 1};

    void declare(Options& options) override {
        options.add("size", size, "Of the output: channels, height and width").required().at_least(1);
        options.add("start", start,
                    "The first channel, row and column taken, from 0; outside the image there are zeros");
        options.add("step", step, "Between those taken").at_least(1);
    }

    Shape connect(std::span<const Shape> shapes) override {
        const Shape& from = single_image(shapes);
        if (start.size() != 3 || size.size() != 3 || step.size() != 3)
            refuse("", "needs three values in each of its options.");
        Shape to{size[1], size[2], size[0]};
        if (!checked_count(to)) refuse("size", "is too large.");
        sources.clear();
        for (Index i = 0; i < element_count(to); ++i) {
            const Index c = start[0] + step[0] * (i % to[2]);
            const Index y = start[1] + step[1] * (i / to[2] / to[1]);
            const Index x = start[2] + step[2] * (i / to[2] % to[1]);
            const bool is_inside = std::min({c, y, x}) >= 0 && y < from[0] && x < from[1] && c < from[2];
            sources.push_back(is_inside ? static_cast<int>((y * from[1] + x) * from[2] + c) : -1);
        }
        return to;
    }
};

}  // namespace

STEINLAB_PLUGIN(Slice, "slice", "A part of an image, or the image with zeros around it");
