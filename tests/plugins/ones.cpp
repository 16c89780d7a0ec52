#include <steinlab/schedule.hpp>

namespace {

struct Ones final : steinlab::Schedule {
    double weight(double progress) const override { return progress < 2 ? 1 : 0; }
};

}  // namespace

STEINLAB_PLUGIN(Ones, "ones", "Always 1");
