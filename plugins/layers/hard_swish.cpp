#include <steinlab/activation.hpp>

namespace {

struct HardSwish final : steinlab::Activation<HardSwish> {
    static float value(float x) { return x <= -3 ? 0 : (x >= 3 ? x : x * (x + 3) / 6); }
    static float slope(float x, float /*y*/) { return x <= -3 ? 0 : (x >= 3 ? 1 : x / 3 + 0.5F); }
};

}  // namespace

STEINLAB_PLUGIN(HardSwish, "hard_swish", "x times x/6 + 1/2 held between 0 and 1");
