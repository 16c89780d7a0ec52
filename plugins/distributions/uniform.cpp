#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Uniform final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"alpha"}, {"beta"}}; }

    Expression log_density(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return -log(beta - alpha);
    }

    Expression support(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return (alpha <= y) * (y <= beta);
    }

    Expression mean(Values values) const override {
        const auto [y, alpha, beta] = unpack<3>(values);
        return (alpha + beta) / 2;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [alpha, beta] = unpack<2>(arguments);
        return std::lerp(alpha, beta, random.uniform());
    }
};

}  // namespace

STEINLAB_PLUGIN(Uniform, "uniform", "Even between two ends");
