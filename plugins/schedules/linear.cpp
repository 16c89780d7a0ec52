#include <steinlab/schedule.hpp>

namespace {

struct Linear final : steinlab::Schedule {
    double weight(double progress) const override { return progress; }
};

}  // namespace

STEINLAB_PLUGIN(Linear, "linear", "A straight ramp from 0 to 1");
