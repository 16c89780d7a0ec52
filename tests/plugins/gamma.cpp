#include <steinlab/target.hpp>

namespace {

using namespace steinlab;

/// Gamma(3, 1) on the log scale, by the prior that the models use for their precisions.
struct Gamma final : Target {
    Index dimension() const override { return 1; }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) {
            const LogDensity density = GammaPrior{3, 1}.at(query.points(i, 0));
            if (!query.log_density.empty()) query.log_density[i] = density.value;
            if (!query.score.empty()) query.score(i, 0) = density.slope;
        }
    }

    void constrain(std::span<const double> point, std::span<double> values) const override {
        values[0] = std::exp(point[0]);
    }
};

}  // namespace

STEINLAB_PLUGIN(Gamma, "gamma", "Gamma(3, 1)");
