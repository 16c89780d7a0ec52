#include <steinlab/radial.hpp>

namespace {

using namespace steinlab;

struct InverseMultiquadric final : Radial<InverseMultiquadric> {
    template <class T>
    Profile<T> at(T u) const {
        const T value = 1 / std::sqrt(1 + u);
        const T square = value * value;
        return {value, -value * square / 2, 3 * value * square * square / 4};
    }
};

}  // namespace

STEINLAB_PLUGIN(InverseMultiquadric, "imq", "Inverse multiquadric (1 + r²/h)^(−1/2), with a long reach");
