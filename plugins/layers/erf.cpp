#include <steinlab/activation.hpp>

#include <numbers>

namespace {

struct Erf final : steinlab::Activation<Erf> {
    static float value(float x) { return 1 - std::erfc(x); }
    static float slope(float x, float /*y*/) {
        return 2 * std::numbers::inv_sqrtpi_v<float> * steinlab::decay_exp(-x * x);
    }
};

}  // namespace

STEINLAB_PLUGIN(Erf, "erf", "The error function, from which older ONNX files build GELU");
