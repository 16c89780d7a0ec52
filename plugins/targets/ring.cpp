#include "marginal.hpp"

#include <steinlab/target.hpp>

namespace {

using namespace steinlab;

/// log p = −(‖x‖ − radius)²/(2 width²), in the plane.
struct Ring final : Target {
    double radius = 3;
    double width = 0.3;

    void declare(Options& options) override {
        options.add("radius", radius, "Of the ridge").positive();
        options.add("width", width, "Standard deviation across it").positive();
    }

    Index dimension() const override { return 2; }
    Cost cost(Index /*batch*/) const override { return {15}; }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) {
            const double r = std::hypot(query.points(i, 0), query.points(i, 1));
            if (!query.log_density.empty()) query.log_density[i] = height(r);
            const double pull = r > 0 ? (radius / r - 1) / (width * width) : 0;
            for (Index k = 0; k < query.score.cols; ++k) query.score(i, k) = pull * query.points(i, k);
        }
    }

    Truth truth() const override {
        const Marginal marginal(std::max(0.0, radius - 8 * width), radius + 8 * width,
                                [this](double r) { return std::log(r) + height(r); });
        const double sd = std::sqrt(marginal.mean([](double r) { return r * r / 2; }));
        return {{0, 0}, {sd, sd}, [marginal](Random& random, std::span<double> point) {
                    const double r = marginal.draw(random);
                    const double angle = 2 * std::numbers::pi * random.uniform();
                    point[0] = r * std::cos(angle);
                    point[1] = r * std::sin(angle);
                }};
    }

    double height(double r) const { return -std::pow((r - radius) / width, 2) / 2; }
};

}  // namespace

STEINLAB_PLUGIN(Ring, "ring", "A circular ridge in two dimensions");
