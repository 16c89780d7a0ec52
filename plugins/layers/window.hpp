#pragma once

#include <steinlab/layer.hpp>

#include <array>

namespace steinlab {

/// A window sliding over an image. Pairs are (down, across). By default it is one pixel over one pixel.
struct Window {
    using Pair = std::array<Index, 2>;

    Pair input{1, 1};
    Pair output{1, 1};
    Pair size{1, 1};
    Pair stride{1, 1};
    Pair dilation{1, 1};
    /// The padding.
    Pair before{0, 0};
    Pair after{0, 0};

    Index inputs() const { return input[0] * input[1]; }
    Index outputs() const { return output[0] * output[1]; }

    /// Calls `visit(pixel)` for each pixel of the input under output pixel (row, col).
    template <class Visit>
    void for_each_tap(Index row, Index col, Visit visit) const {
        for (Index i = 0, y = row * stride[0] - before[0]; i < size[0]; ++i, y += dilation[0]) {
            if (y < 0 || y >= input[0]) continue;
            for (Index j = 0, x = col * stride[1] - before[1]; j < size[1]; ++j, x += dilation[1]) {
                if (x >= 0 && x < input[1]) visit(y * input[1] + x);
            }
        }
    }

    /// Calls `visit(first input pixel of the example, output pixel, row, col)` over a batch; pixels count through it.
    template <class Visit>
    void for_each_output(Index examples, Visit visit) const {
        for (Index e = 0, pixel = 0; e < examples; ++e) {
            for (Index row = 0; row < output[0]; ++row) {
                for (Index col = 0; col < output[1]; ++col) visit(e * inputs(), pixel++, row, col);
            }
        }
    }
};

/// The options that describe a window.
struct WindowOptions {
    std::vector<int> size;
    /// Empty means the size.
    std::vector<int> stride;
    std::vector<int> padding{0};
    std::vector<int> dilation{1};
    bool round_up = false;

    void declare(Options& options);
    Window over(const Shape& image, const Layer& owner);
};

}  // namespace steinlab
