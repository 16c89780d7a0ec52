#include <steinlab/radial.hpp>

namespace {

using namespace steinlab;

/// With t = √(2 ν u): (1 + t) e^−t for ν = 3/2, and (1 + t + t²/3) e^−t for ν = 5/2.
struct Matern final : Radial<Matern> {
    double nu = 2.5;

    void declare(Options& options) override { options.add("nu", nu, "Smoothness: 1.5 or 2.5"); }

    void prepare(Index /*particles*/, Index /*dimension*/, Random /*random*/) override {
        if (nu != 1.5 && nu != 2.5) refuse("nu", "must be 1.5 or 2.5.");
    }

    template <class T>
    Profile<T> at(T u) const {
        const T t = std::sqrt(2 * T(nu) * u);
        const T fall = decay_exp(-t);
        const T smooth = T(nu - 1.5);  // 0 or 1
        // For ν = 3/2, f″ grows as 1/t at 0, where it is only ever used times u.
        return {(1 + t * (1 + smooth * T(1.0 / 3) * t)) * fall,
                (T(-1.5) + smooth * T(2.0 / 3) - smooth * T(5.0 / 6) * t) * fall,
                (smooth * T(25.0 / 12) + (1 - smooth) * T(2.25) / (t + T(1e-30))) * fall};
    }
};

}  // namespace

STEINLAB_PLUGIN(Matern, "matern", "Matérn kernel of smoothness 3/2 or 5/2 and length √h");
