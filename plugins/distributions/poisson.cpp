#include "counts.hpp"

namespace {

using namespace steinlab;

struct Poisson final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::count}, {"lambda", Domain::non_negative}};
    }

    Expression log_density(Values values) const override {
        const auto [y, lambda] = unpack<2>(values);
        return poisson_log_mass(y, log(lambda), lambda);
    }

    Expression mean(Values values) const override {
        const auto [y, lambda] = unpack<2>(values);
        return lambda;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [lambda] = unpack<1>(arguments);
        return random.poisson(lambda);
    }
};

}  // namespace

STEINLAB_PLUGIN(Poisson, "poisson", "A count, from its rate");
