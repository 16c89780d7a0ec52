#include <steinlab/schedule.hpp>

#include <cmath>

namespace {

/// Lets the particles spread for long, then brings the attraction in quickly (D'Angelo and Fortuin, 2020).
struct Tanh final : steinlab::Schedule {
    double power = 7;

    void declare(steinlab::Options& options) override {
        options.add("power", power, "The higher, the later and steeper the rise").positive();
    }

    double weight(double progress) const override { return std::tanh(std::pow(1.3 * progress, power)); }
};

}  // namespace

STEINLAB_PLUGIN(Tanh, "tanh", "A late, steep rise: tanh((1.3 t)^power)");
