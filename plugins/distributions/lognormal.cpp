#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Lognormal final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::positive}, {"mu"}, {"sigma", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return normal_log_density(square((log(y) - mu) / sigma), log(sigma)) - log(y);
    }

    Expression mean(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return exp(mu + square(sigma) / 2);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, sigma] = unpack<2>(arguments);
        return std::exp(mu + sigma * random.normal());
    }
};

}  // namespace

STEINLAB_PLUGIN(Lognormal, "lognormal", "A positive number, from the mean and sd of its log");
