// A stranger's distribution, which needs a function that the SDK lacks.
#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

/// The modified Bessel function I₁ over I₀.
Expression bessel_ratio(Operand x) {
    return elementwise(
        [](double v) { return v < 500 ? std::cyl_bessel_i(1, std::abs(v)) / std::cyl_bessel_i(0, std::abs(v)) : 1; },
        [](Operand, Operand) { return NAN; }, x);
}

Expression log_bessel(Operand x) {
    return elementwise([](double v) { return v < 500 ? std::log(std::cyl_bessel_i(0, std::abs(v))) : v; },
                       [](Operand v, Operand) { return bessel_ratio(v); }, x);
}

struct VonMises final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"kappa", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, kappa] = unpack<3>(values);
        return kappa * cos(y - mu) - log_bessel(kappa) - log_two_pi;
    }
};

}  // namespace

STEINLAB_PLUGIN(VonMises, "von_mises", "An angle");
