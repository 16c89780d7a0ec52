#include <steinlab/activation.hpp>

namespace {

struct Tanh final : steinlab::Activation<Tanh> {
    static float value(float x) { return std::tanh(x); }
    static float slope(float /*x*/, float y) { return 1 - y * y; }
};

}  // namespace

STEINLAB_PLUGIN(Tanh, "tanh", "Hyperbolic tangent");
