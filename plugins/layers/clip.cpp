#include <steinlab/activation.hpp>

namespace {

struct Clip final : steinlab::Activation<Clip> {
    double low = 0;
    double high = 6;
    double gain = 1;
    double offset = 0;

    void declare(steinlab::Options& options) override {
        options.add("low", low, "The lower limit");
        options.add("high", high, "The upper limit");
        options.add("gain", gain, "Multiplies x first");
        options.add("offset", offset, "Is added next");
    }

    float value(float x) const {
        const float line = static_cast<float>(gain) * x + static_cast<float>(offset);
        return std::min(std::max(line, static_cast<float>(low)), static_cast<float>(high));
    }

    float slope(float /*x*/, float y) const {
        const float margin = std::min(y - static_cast<float>(low), static_cast<float>(high) - y);
        return static_cast<float>(gain) * (margin > 0 ? 1.0F : 0.0F);
    }
};

}  // namespace

STEINLAB_PLUGIN(Clip, "clip",
                "gain · x + offset, held between two limits: ReLU6 by default, and also the hard sigmoid");
