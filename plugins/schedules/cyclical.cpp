#include <steinlab/schedule.hpp>

#include <cmath>

namespace {

/// Every restart lets the particles spread again and try another mode (D'Angelo and Fortuin, 2020).
struct Cyclical final : steinlab::Schedule {
    int cycles = 3;
    double power = 2;

    void declare(steinlab::Options& options) override {
        options.add("cycles", cycles, "How often the weight rises from 0 to 1").at_least(1);
        options.add("power", power, "The higher, the longer each rise stays near 0").positive();
    }

    double weight(double progress) const override {
        const double phase = cycles * progress;
        return std::pow(phase - std::floor(phase), power);
    }
};

}  // namespace

STEINLAB_PLUGIN(Cyclical, "cyclical", "Several rises from 0 to 1: frac(cycles · t)^power");
