#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Cauchy final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"sigma", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return student_t_decay<Expression>(square((y - mu) / sigma), 1) - (log(sigma) + std::log(std::numbers::pi));
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, sigma] = unpack<2>(arguments);
        return mu + sigma * std::tan(std::numbers::pi * (random.uniform() - 0.5));
    }
};

}  // namespace

STEINLAB_PLUGIN(Cauchy, "cauchy", "Location and scale, with tails too heavy for a mean");
