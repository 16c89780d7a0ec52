#pragma once

#include <steinlab/view.hpp>

#include <array>
#include <cstdint>

namespace steinlab {

/// Height and width.
using Extent = std::array<Index, 2>;

/// Someone else's image: rows of pixels of one or three bytes.
struct Picture {
    const std::uint8_t* bytes;
    Extent extent;
    Index channels;
};

/// How a picture is brought to one size, as torchvision's Resize and CenterCrop do it.
struct Framing {
    /// Nothing, the length of the shorter side, or height and width.
    std::vector<int> resize;
    /// Of the result, which is cut from the middle. Where the picture is smaller, the rest is black.
    Extent extent{};

    /// Writes extent × channels values in [0, 255], by bilinear interpolation that averages when it shrinks.
    void apply(const Picture& picture, Index channels, float* out) const;
};

}  // namespace steinlab
