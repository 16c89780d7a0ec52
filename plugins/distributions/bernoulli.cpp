#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Bernoulli final : Distribution {
    std::vector<Argument> signature() const override { return {{"y", Domain::binary}, {"theta", Domain::probability}}; }

    Expression log_density(Values values) const override {
        const auto [y, theta] = unpack<2>(values);
        return weighted(y, log(theta)) + weighted(1 - y, log1m(theta));
    }

    Expression mean(Values values) const override { return values[1]; }

    double draw(Random& random, std::span<const double> arguments) const override {
        return random.binomial(1, arguments[0]);
    }
};

}  // namespace

STEINLAB_PLUGIN(Bernoulli, "bernoulli", "0 or 1, from the chance of 1");
