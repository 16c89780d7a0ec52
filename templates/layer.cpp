#include <steinlab/activation.hpp>

namespace {

using namespace steinlab;

/// For a layer with parameters, derive from Layer instead.
struct Mine final : Activation<Mine> {
    static float value(float x) { return x / (1 + std::abs(x)); }
    static float slope(float /*x*/, float y) { return (1 - std::abs(y)) * (1 - std::abs(y)); }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "x / (1 + |x|)");
