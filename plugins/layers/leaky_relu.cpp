#include <steinlab/activation.hpp>

namespace {

struct LeakyRelu final : steinlab::Activation<LeakyRelu> {
    double leak = 0.01;

    void declare(steinlab::Options& options) override { options.add("leak", leak, "The slope below 0"); }

    float value(float x) const { return x * slope(x, 0); }
    float slope(float x, float /*y*/) const {
        const auto gentle = static_cast<float>(leak);
        return x > 0 ? 1 : gentle;
    }
};

}  // namespace

STEINLAB_PLUGIN(LeakyRelu, "leaky_relu", "x above 0, and a small multiple of it below");
