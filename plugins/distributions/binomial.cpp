#include "counts.hpp"

namespace {

using namespace steinlab;

struct Binomial final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::count}, {"N", Domain::count}, {"theta", Domain::probability}};
    }

    Expression log_density(Values values) const override {
        const auto [y, trials, theta] = unpack<3>(values);
        return binomial_log_mass(y, trials, log(theta), log1m(theta));
    }

    Expression support(Values values) const override {
        const auto [y, trials, theta] = unpack<3>(values);
        return y <= trials;
    }

    Expression mean(Values values) const override {
        const auto [y, trials, theta] = unpack<3>(values);
        return trials * theta;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [trials, theta] = unpack<2>(arguments);
        return random.binomial(trials, theta);
    }
};

}  // namespace

STEINLAB_PLUGIN(Binomial, "binomial", "Successes in N trials, from the chance of each");
