#pragma once

#include "window.hpp"

#include <steinlab/simd.hpp>

namespace steinlab {

/// A layer that sums up each channel under a window.
class Pooling : public Layer {
public:
    void declare(Options& options) override {
        window_options.declare(options);
        options.add("round_up", window_options.round_up,
                    "Whether a last window that overhangs the image counts (PyTorch's ceil_mode)");
    }

    Shape connect(std::span<const Shape> shapes) override {
        window = window_options.over(single_image(shapes), *this);
        channels = shapes[0][2];
        for (const std::size_t axis : {0, 1}) {
            if (std::max(window.before.at(axis), window.after.at(axis)) >= window.size.at(axis))
                refuse("padding", "must be less than the size.");
        }
        return {window.output[0], window.output[1], channels};
    }

protected:
    /// For each output pixel of a batch, calls `start(output, channel)` and then, for each pixel under it,
    /// `tap(output, input, channel, pixel of the output image)`. The calls for a pixel's channels make a vector.
    template <class Start, class Tap>
    void slide(Index examples, Start start, Tap tap) const {
        vectorized([=, window = window, channels = channels] {
            window.for_each_output(examples, [=](Index first, Index pixel, Index row, Index col) {
#pragma omp simd
                for (Index c = 0; c < channels; ++c) start(pixel * channels + c, c);
                window.for_each_tap(row, col, [=](Index source) {
#pragma omp simd
                    for (Index c = 0; c < channels; ++c)
                        tap(pixel * channels + c, (first + source) * channels + c, c, row * window.output[1] + col);
                });
            });
        });
    }

    WindowOptions window_options;
    Window window;
    Index channels = 0;
};

}  // namespace steinlab
