#pragma once

#include "host/results.hpp"

namespace steinlab {

/// The stage on which a film plays: a window on the target, and its density there. The report and the GIF draw it.
class Scene {
public:
    struct Axis {
        std::string label;
        double low = 0;
        double high = 1;

        /// 0 at `low`, 1 at `high`.
        double place(double value) const { return (value - low) / (high - low); }
    };

    /// The probabilities inside the contours, from the outermost.
    static constexpr std::array<double, 4> masses{0.99, 0.95, 0.8, 0.5};

    /// `results.film` must have frames.
    Scene(const Target& target, const Results& results);

    bool is_line() const { return film.coordinates.size() == 1; }

    /// In two dimensions: for each pixel, from the top left, inside how many contours it lies.
    Matrix<std::uint8_t> bands(Index width, Index height) const;
    /// In one dimension: the density at evenly spaced points from `x.low` to `x.high`. Empty if it is not known.
    std::span<const double> curve() const { return grid_.flat(); }
    /// In one dimension: the density of a frame's particles in bins of equal width across the window.
    std::vector<double> histogram(const Film::Frame& frame) const;

    const Film& film;
    Axis x;
    Axis y;

private:
    Axis window(const Target& target, const Results& results, Index column) const;
    void evaluate_grid(const Target& target);

    /// A row of densities, or rows of log densities from the top down.
    Matrix<double> grid_;
    std::array<double, masses.size()> levels_{};
};

}  // namespace steinlab
