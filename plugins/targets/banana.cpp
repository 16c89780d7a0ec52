#include "marginal.hpp"

#include <steinlab/target.hpp>

namespace {

using namespace steinlab;

/// log p = −(x²y² + x² + y² − 8x − 8y)/2. Given x, y is normal with precision 1 + x² and mean 4/(1 + x²).
struct Banana final : Target {
    Index dimension() const override { return 2; }
    Cost cost(Index /*batch*/) const override { return {3}; }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) {
            const double x = query.points(i, 0);
            const double y = query.points(i, 1);
            if (!query.log_density.empty()) query.log_density[i] = -(x * x * y * y + x * x + y * y - 8 * x - 8 * y) / 2;
            if (query.score.empty()) continue;
            query.score(i, 0) = 4 - x * (1 + y * y);
            query.score(i, 1) = 4 - y * (1 + x * x);
        }
    }

    Truth truth() const override {
        const Marginal marginal(-6, 13,
                                [](double x) { return 4 * x - x * x / 2 + 8 / (1 + x * x) - std::log1p(x * x) / 2; });
        const double mean = marginal.mean([](double x) { return x; });
        const double sd = std::sqrt(marginal.mean([&](double x) { return (x - mean) * (x - mean); }));
        Truth truth{{mean, mean}, {sd, sd}};
        truth.draw = [marginal](Random& random, std::span<double> point) {
            point[0] = marginal.draw(random);
            const double precision = 1 + point[0] * point[0];
            point[1] = 4 / precision + random.normal() / std::sqrt(precision);
        };
        truth.mode_weights = {0.5, 0.5};
        truth.assign_mode = [](std::span<const double> point, std::span<double> shares) {
            ++shares[point[0] < point[1] ? 0 : 1];
        };
        return truth;
    }
};

}  // namespace

STEINLAB_PLUGIN(Banana, "banana", "A bent density in two dimensions, with a mode in each arm");
