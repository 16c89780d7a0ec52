#pragma once

#include <steinlab/view.hpp>

#include <cstdint>
#include <string_view>

namespace steinlab {

/// A picture in palette colours, with just enough drawing for an animation. Whatever falls outside is dropped.
struct Canvas {
    Matrix<std::uint8_t> pixels;

    /// The pixels of [left, right) × [top, bottom).
    void fill(Index left, Index top, Index right, Index bottom, std::uint8_t colour);
    void disc(Index x, Index y, double radius, std::uint8_t colour);

    /// In a small font of digits, lower-case letters and a few signs.
    void write(Index left, Index top, std::string_view text, std::uint8_t colour);
    static constexpr Index letter_width = 6;
};

}  // namespace steinlab
