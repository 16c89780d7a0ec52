#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct NegativeBinomial final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::count}, {"mu", Domain::positive}, {"phi", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, mu, phi] = unpack<3>(values);
        return log_rising(phi, y) - lgamma(y + 1) + y * (log(mu) - log(phi)) - (phi + y) * log1p(mu / phi);
    }

    Expression mean(Values values) const override {
        const auto [y, mu, phi] = unpack<3>(values);
        return mu;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, phi] = unpack<2>(arguments);
        return random.poisson(mu * random.gamma(phi) / phi);
    }
};

}  // namespace

STEINLAB_PLUGIN(NegativeBinomial, "neg_binomial_2",
                "A count, from its mean and a precision: the variance is mu + mu²/phi");
