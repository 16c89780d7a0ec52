#include <steinlab/schedule.hpp>

#include <cmath>

namespace {

using namespace steinlab;

struct Mine final : Schedule {
    double power = 2;

    void declare(Options& options) override { options.add("power", power, "Exponent of the ramp").positive(); }

    double weight(double progress) const override { return std::pow(progress, power); }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "A ramp of any steepness");
