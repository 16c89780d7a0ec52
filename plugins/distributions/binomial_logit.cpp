#include "counts.hpp"

namespace {

using namespace steinlab;

struct BinomialLogit final : Distribution {
    std::vector<Argument> signature() const override { return {{"y", Domain::count}, {"N", Domain::count}, {"alpha"}}; }

    Expression log_density(Values values) const override {
        const auto [y, trials, alpha] = unpack<3>(values);
        return binomial_log_mass(y, trials, -log1p_exp(-alpha), -log1p_exp(alpha));
    }

    Expression support(Values values) const override {
        const auto [y, trials, alpha] = unpack<3>(values);
        return y <= trials;
    }

    Expression mean(Values values) const override {
        const auto [y, trials, alpha] = unpack<3>(values);
        return trials * sigmoid(alpha);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [trials, alpha] = unpack<2>(arguments);
        return random.binomial(trials, sigmoid(alpha));
    }
};

}  // namespace

STEINLAB_PLUGIN(BinomialLogit, "binomial_logit", "Successes in N trials, from the log odds of each");
