#include <steinlab/activation.hpp>
#include <steinlab/likelihood.hpp>

namespace {

struct Sigmoid final : steinlab::Activation<Sigmoid> {
    static float value(float x) { return steinlab::sigmoid(x); }
    static float slope(float /*x*/, float y) { return y * (1 - y); }
};

}  // namespace

STEINLAB_PLUGIN(Sigmoid, "sigmoid", "1/(1 + e^−x)");
