#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Gamma final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::positive}, {"alpha", Domain::positive}, {"beta", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return log_gamma_kernel(log(y), y, alpha, beta) - log(y) + (alpha * log(beta) - lgamma(alpha));
    }

    Expression mean(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return alpha / beta;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha, beta] = unpack<2>(arguments);
        return random.gamma(alpha) / beta;
    }
};

}  // namespace

STEINLAB_PLUGIN(Gamma, "gamma", "A positive number, from shape and rate");
