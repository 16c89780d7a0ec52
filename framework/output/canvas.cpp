#include "canvas.hpp"

#include <array>
#include <cctype>
#include <cmath>

namespace steinlab {
namespace {

constexpr std::string_view letters = "0123456789-+.,_[]()abcdefghijklmnopqrstuvwxyz";
/// Seven rows of five bits, from the top left.
constexpr std::array<std::uint64_t, letters.size()> glyphs{
    0x3a33ae62e, 0x11842108e, 0x3a213221f, 0x78217043e, 0x08ca97c42, 0x7e1e0862e, 0x3a10f462e, 0x7c2221084,
    0x3a317462e, 0x3a317842e, 0x000078000, 0x0084f9080, 0x000000004, 0x000000088, 0x00000001f, 0x188421086,
    0x30842108c, 0x088842082, 0x208210888, 0x000e0be2f, 0x421e8c63e, 0x000f8420f, 0x042f8c62f, 0x000e8fe0f,
    0x1d1e42108, 0x01f18bc2e, 0x421e8c631, 0x100c2108e, 0x080210a4c, 0x4212a7251, 0x308421083, 0x001ead6b5,
    0x001e8c631, 0x000e8c62e, 0x001e8fa10, 0x000f8bc21, 0x0017c4210, 0x000f8383e, 0x211e42107, 0x00118c62f,
    0x00118c544, 0x00118d6aa, 0x001151151, 0x00118bc2e, 0x001f1111f};

}  // namespace

void Canvas::fill(Index left, Index top, Index right, Index bottom, std::uint8_t colour) {
    for (Index y = std::max<Index>(top, 0); y < std::min(bottom, pixels.rows); ++y) {
        for (Index x = std::max<Index>(left, 0); x < std::min(right, pixels.cols); ++x) pixels(y, x) = colour;
    }
}

void Canvas::disc(Index x, Index y, double radius, std::uint8_t colour) {
    const auto reach = static_cast<Index>(radius);
    for (Index down = -reach; down <= reach; ++down) {
        const auto half = static_cast<Index>(std::sqrt(radius * radius - static_cast<double>(down * down)));
        fill(x - half, y + down, x + half + 1, y + down + 1, colour);
    }
}

void Canvas::write(Index left, Index top, std::string_view text, std::uint8_t colour) {
    for (const unsigned char letter : text) {
        const std::size_t found = letters.find(static_cast<char>(std::tolower(letter)));
        for (Index bit = 0; found != std::string_view::npos && bit < 35; ++bit) {
            const Index x = left + bit % 5;
            const Index y = top + bit / 5;
            if ((glyphs.at(found) >> (34 - bit) & 1) != 0) fill(x, y, x + 1, y + 1, colour);
        }
        left += letter_width;
    }
}

}  // namespace steinlab
