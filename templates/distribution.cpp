#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Mine final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"beta", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, beta] = unpack<3>(values);
        const Expression z = (y - mu) / beta;
        return -z - exp(-z) - log(beta);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, beta] = unpack<2>(arguments);
        return mu - beta * std::log(-std::log(random.uniform()));
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Gumbel's distribution of maxima");
