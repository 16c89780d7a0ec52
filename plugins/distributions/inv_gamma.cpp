#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct InverseGamma final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::positive}, {"alpha", Domain::positive}, {"beta", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return log_gamma_kernel(-log(y), 1 / y, alpha, beta) - log(y) + (alpha * log(beta) - lgamma(alpha));
    }

    Expression mean(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return where(alpha > 1, beta / (alpha - 1), NAN);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha, beta] = unpack<2>(arguments);
        return beta / random.gamma(alpha);
    }
};

}  // namespace

STEINLAB_PLUGIN(InverseGamma, "inv_gamma", "The inverse of a gamma, from shape and scale");
