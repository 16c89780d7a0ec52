#include <steinlab/activation.hpp>

namespace {

struct Gelu final : steinlab::Activation<Gelu> {
    static float below(float x) { return std::erfc(-0.70710678F * x) / 2; }
    static float value(float x) { return x * below(x); }
    static float slope(float x, float /*y*/) { return below(x) + 0.39894228F * x * steinlab::decay_exp(-x * x / 2); }
};

}  // namespace

STEINLAB_PLUGIN(Gelu, "gelu", "x Φ(x), with Φ the normal distribution function");
