#include <steinlab/radial.hpp>

namespace {

using namespace steinlab;

struct Rbf final : Radial<Rbf> {
    template <class T>
    Profile<T> at(T u) const {
        const T value = decay_exp(-u);
        return {value, -value, value};
    }

    bool is_exponential() const override { return true; }
};

}  // namespace

STEINLAB_PLUGIN(Rbf, "rbf", "Gaussian kernel exp(−r²/h)");
