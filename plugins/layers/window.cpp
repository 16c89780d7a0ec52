#include "window.hpp"

#include <fmt/format.h>

namespace steinlab {

void WindowOptions::declare(Options& options) {
    constexpr int most = 4096;
    options.add("size", size, "Of the window: one value, or height and width").required().at_least(1).at_most(most);
    options.add("stride", stride, "One value or two; for pooling, by default the size").at_least(1).at_most(most);
    options.add("padding", padding, "One value, two, or top, left, bottom and right").at_least(0).at_most(most);
    options.add("dilation", dilation, "Distance between the window's taps: one value or two").at_least(1).at_most(most);
}

Window WindowOptions::over(const Shape& image, const Layer& owner) {
    if (stride.empty()) stride = size;
    const auto pair = [&](const char* option, std::span<const int> values) {
        if (values.size() > 2) owner.refuse(option, "has a number of values that does not fit two axes.");
        return Window::Pair{values.front(), values.back()};
    };
    const std::span<const int> sides = padding;
    const bool has_four = sides.size() == 4;
    Window window{{image[0], image[1]},
                  {},
                  pair("size", size),
                  pair("stride", stride),
                  pair("dilation", dilation),
                  pair("padding", has_four ? sides.first(2) : sides),
                  pair("padding", has_four ? sides.last(2) : sides)};
    for (const std::size_t axis : {0, 1}) {
        const Index step = window.stride.at(axis);
        const Index reach = window.input.at(axis) + window.before.at(axis);
        const Index room = reach + window.after.at(axis) - (window.size.at(axis) - 1) * window.dilation.at(axis) - 1;
        const Index slack = room + (round_up ? step - 1 : 0);
        if (slack < 0)
            owner.refuse("size",
                         fmt::format("does not fit into the {} image that this layer gets.", shape_text(image)));
        // Rounding up never adds a window that starts beyond the image.
        window.output.at(axis) = slack / step + (round_up && slack / step * step >= reach ? 0 : 1);
    }
    return window;
}

}  // namespace steinlab
