#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Logistic final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"sigma", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        const Expression z = (y - mu) / sigma;
        return -z - 2 * log1p_exp(-z) - log(sigma);
    }

    Expression mean(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return mu;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, sigma] = unpack<2>(arguments);
        return mu + sigma * std::log(1 / random.uniform() - 1);
    }
};

}  // namespace

STEINLAB_PLUGIN(Logistic, "logistic", "Location and scale, with the sigmoid for its distribution function");
