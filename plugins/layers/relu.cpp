#include <steinlab/activation.hpp>

namespace {

struct Relu final : steinlab::Activation<Relu> {
    static float value(float x) { return x < 0 ? 0 : x; }
    static float slope(float /*x*/, float y) { return y > 0 ? 1 : 0; }
};

}  // namespace

STEINLAB_PLUGIN(Relu, "relu", "max(x, 0)");
