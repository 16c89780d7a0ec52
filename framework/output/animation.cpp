#include "animation.hpp"

#include "canvas.hpp"

#include <cgif.h>
#include <fmt/format.h>

namespace steinlab {
namespace {

constexpr Index width = 480;
constexpr Index height = 400;
constexpr Index left = 48;
constexpr Index right = width - 14;
constexpr Index top = 24;
constexpr Index bottom = height - 36;

/// `paper` is followed by one shade for each contour.
enum Colour : std::uint8_t { paper, contour = Scene::masses.size() + 1, ink, particle, bar, colours };
constexpr std::array<std::uint8_t, std::size_t{3} * colours> palette{
    255, 255, 255, 234, 242, 251, 212, 228, 246, 184, 210, 240, 152, 189, 232,  // paper and shades
    96,  143, 202, 48,  55,  66,  214, 76,  18,  247, 196, 168};

/// Far-away values are held just outside the canvas.
Index column_of(double place) {
    return std::lround(std::lerp(left, right - 1, std::clamp(place, -1.0, 2.0)));
}

Index row_of(double place) {
    return std::lround(std::lerp(bottom - 1, top, std::clamp(place, -1.0, 2.0)));
}

/// Calls `mark(place, label)` at round values.
template <class Mark>
void for_each_tick(const Scene::Axis& axis, Mark mark) {
    const double rough = (axis.high - axis.low) / 7;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : 2);
    for (int tick = 0; tick < 9; ++tick) {
        const double value = (std::ceil(axis.low / step) + tick) * step;
        if (value <= axis.high) mark(axis.place(value), fmt::format("{:.10g}", value + 0.0));
    }
}

void draw_axes(const Scene& scene, Canvas& canvas) {
    const auto length = [](const std::string& text) { return std::ssize(text) * Canvas::letter_width; };
    canvas.fill(left - 1, top, left, bottom + 1, ink);
    canvas.fill(left, bottom, right, bottom + 1, ink);
    for_each_tick(scene.x, [&](double place, const std::string& label) {
        canvas.fill(column_of(place), bottom, column_of(place) + 1, bottom + 5, ink);
        canvas.write(column_of(place) - length(label) / 2 + 1, bottom + 8, label, ink);
    });
    for_each_tick(scene.y, [&](double place, const std::string& label) {
        canvas.fill(left - 5, row_of(place), left, row_of(place) + 1, ink);
        canvas.write(std::max<Index>(left - 7 - length(label), 0), row_of(place) - 3, label, ink);
    });
    canvas.write((left + right - length(scene.x.label)) / 2, height - 13, scene.x.label, ink);
    canvas.write(std::max<Index>(left - length(scene.y.label) / 2, 4), 9, scene.y.label, ink);
}

void draw_contours(const Scene& scene, Canvas& canvas) {
    const auto bands = scene.bands(right - left, bottom - top);
    for (Index i = 0; i < bands.rows; ++i) {
        for (Index j = 0; j < bands.cols; ++j) {
            const bool is_edge = bands(i, j) != bands(std::max<Index>(i - 1, 0), j) ||
                                 bands(i, j) != bands(i, std::max<Index>(j - 1, 0));
            canvas.pixels(top + i, left + j) = is_edge ? std::uint8_t{contour} : bands(i, j);
        }
    }
}

void draw_distribution(const Scene& scene, const Film::Frame& frame, Canvas& canvas) {
    const auto place = [](std::size_t i, std::size_t count) {
        return static_cast<double>(i) / static_cast<double>(count);
    };
    const auto level = [&](double density) { return std::max(top, row_of(scene.y.place(density))); };
    const std::vector<double> bins = scene.histogram(frame);
    for (std::size_t b = 0; b < bins.size(); ++b) {
        if (bins[b] > 0)
            canvas.fill(column_of(place(b, bins.size())) + 1, level(bins[b]), column_of(place(b + 1, bins.size())),
                        bottom, bar);
    }
    const auto curve = scene.curve();
    for (std::size_t i = 1; i < curve.size(); ++i) {
        const auto [high, low] = std::minmax({level(curve[i - 1]), level(curve[i])});
        canvas.fill(column_of(place(i - 1, curve.size() - 1)), high - 1, column_of(place(i, curve.size() - 1)) + 1,
                    low + 1, contour);
    }
}

void draw_particles(const Scene& scene, const Film::Frame& frame, Canvas& canvas) {
    const double radius = frame.points.rows > 400 ? 1.5 : 2.5;
    for (Index i = 0; i < frame.points.rows; ++i) {
        const Index x = column_of(scene.x.place(frame.points(i, 0)));
        const Index y = scene.is_line() ? bottom - 5 : row_of(scene.y.place(frame.points(i, 1)));
        if (x >= left && x < right && y >= top && y < bottom) canvas.disc(x, y, radius, particle);
    }
    const std::string label = fmt::format("step {}", frame.step);
    canvas.write(right - std::ssize(label) * Canvas::letter_width, 9, label, ink);
}

}  // namespace

std::string animation_gif(const Scene& scene) {
    Canvas stage{Matrix<std::uint8_t>(height, width)};
    if (!scene.is_line()) draw_contours(scene, stage);
    draw_axes(scene, stage);

    std::string bytes;
    auto table = palette;
    CGIF_Config config{};
    config.width = width;
    config.height = height;
    config.attrFlags = CGIF_ATTR_IS_ANIMATED;
    config.pGlobalPalette = table.data();
    config.numGlobalPaletteEntries = colours;
    config.pContext = &bytes;
    config.pWriteFn = [](void* context, const std::uint8_t* data, std::size_t size) {
        static_cast<std::string*>(context)->append(data, data + size);
        return 0;
    };
    CGIF* gif = cgif_newgif(&config);
    if (gif == nullptr) throw std::runtime_error("Cannot start the animation.");
    for (const Film::Frame& frame : scene.film.frames) {
        Canvas canvas = stage;
        if (scene.is_line()) draw_distribution(scene, frame, canvas);
        draw_particles(scene, frame, canvas);
        CGIF_FrameConfig image{};
        image.pImageData = canvas.pixels.data;
        image.genFlags = CGIF_FRAME_GEN_USE_TRANSPARENCY | CGIF_FRAME_GEN_USE_DIFF_WINDOW;
        image.delay = &frame == &scene.film.frames.back() ? 200 : frame.step == 0 ? 50 : 7;  // hundredths of a second
        cgif_addframe(gif, &image);
    }
    if (cgif_close(gif) != CGIF_OK) throw std::runtime_error("Cannot encode the animation.");
    return bytes;
}

}  // namespace steinlab
