#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct StudentT final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y"}, {"nu", Domain::positive}, {"mu"}, {"sigma", Domain::positive}};
    }

    Expression log_density(Values values) const override {
        const auto [y, nu, mu, sigma] = unpack<4>(values);
        return student_t_decay(square((y - mu) / sigma), nu) +
               (log_rising(nu / 2, 0.5) - log(std::numbers::pi * nu) / 2 - log(sigma));
    }

    Expression mean(Values values) const override {
        const auto [y, nu, mu, sigma] = unpack<4>(values);
        return where(nu > 1, mu, NAN);
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [nu, mu, sigma] = unpack<3>(arguments);
        const double stretch = std::sqrt(nu / 2 / random.gamma(nu / 2));
        return mu + sigma * stretch * random.normal();
    }
};

}  // namespace

STEINLAB_PLUGIN(StudentT, "student_t", "Degrees of freedom, location and scale");
