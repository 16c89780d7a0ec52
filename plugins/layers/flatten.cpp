#include "rearrangement.hpp"

namespace {

using namespace steinlab;

struct Flatten final : Rearrangement {
    Shape connect(std::span<const Shape> shapes) override {
        return reshape(single(shapes), {element_count(shapes[0])});
    }
};

}  // namespace

STEINLAB_PLUGIN(Flatten, "flatten", "An image as a list of numbers, channel by channel as in PyTorch");
