#include "counts.hpp"

namespace {

using namespace steinlab;

struct PoissonLog final : Distribution {
    std::vector<Argument> signature() const override { return {{"y", Domain::count}, {"alpha"}}; }

    Expression log_density(Values values) const override {
        const auto [y, alpha] = unpack<2>(values);
        return poisson_log_mass(y, alpha, exp(alpha));
    }

    Expression mean(Values values) const override {
        const auto [y, alpha] = unpack<2>(values);
        return exp(alpha);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha] = unpack<1>(arguments);
        return random.poisson(std::exp(alpha));
    }
};

}  // namespace

STEINLAB_PLUGIN(PoissonLog, "poisson_log", "A count, from the log of its rate");
