#include <steinlab/schedule.hpp>

namespace {

struct Constant final : steinlab::Schedule {
    double weight(double /*progress*/) const override { return 1; }
};

}  // namespace

STEINLAB_PLUGIN(Constant, "constant", "No annealing: the weight is always 1");
