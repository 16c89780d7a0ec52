#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Exponential final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::non_negative}, {"beta", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, beta] = unpack<2>(values);
        return log(beta) - beta * y;
    }

    Expression mean(Values values) const override {
        const auto [y, beta] = unpack<2>(values);
        return 1 / beta;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [beta] = unpack<1>(arguments);
        return -std::log(random.uniform()) / beta;
    }
};

}  // namespace

STEINLAB_PLUGIN(Exponential, "exponential", "A waiting time, from its rate");
