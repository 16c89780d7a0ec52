#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct DoubleExponential final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"sigma", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return -abs(y - mu) / sigma - (log(sigma) + std::numbers::ln2);
    }

    Expression mean(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return mu;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, sigma] = unpack<2>(arguments);
        const double first = random.uniform();
        return mu + sigma * std::log(first / random.uniform());
    }
};

}  // namespace

STEINLAB_PLUGIN(DoubleExponential, "double_exponential", "Laplace's distribution, from location and scale");
