#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Beta final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::probability}, {"alpha", Domain::positive}, {"beta", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return weighted(alpha - 1, log(y)) + weighted(beta - 1, log1m(y)) - log_beta(alpha, beta);
    }

    Expression mean(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return alpha / (alpha + beta);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha, beta] = unpack<2>(arguments);
        const double first = random.gamma(alpha);
        return first / (first + random.gamma(beta));
    }
};

}  // namespace

STEINLAB_PLUGIN(Beta, "beta", "A proportion, from two shapes");
