#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Weibull final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::positive}, {"alpha", Domain::positive}, {"sigma", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, alpha, sigma] = unpack<3>(values);
        const Expression log_power = alpha * (log(y) - log(sigma));
        return log_power - exp(log_power) + (log(alpha) - log(y));
    }

    Expression mean(Values values) const override {
        const auto [y, alpha, sigma] = unpack<3>(values);
        return sigma * exp(lgamma(1 + 1 / alpha));
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha, sigma] = unpack<2>(arguments);
        return sigma * std::pow(-std::log(random.uniform()), 1 / alpha);
    }
};

}  // namespace

STEINLAB_PLUGIN(Weibull, "weibull", "A lifetime, from shape and scale");
