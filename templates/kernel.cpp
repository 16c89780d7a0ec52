#include <steinlab/radial.hpp>

namespace {

using namespace steinlab;

/// f(u) = 1/(offset + u), with u = r²/h
struct Mine final : Radial<Mine> {
    double offset = 1;

    void declare(Options& options) override { options.add("offset", offset, "Flattens the peak").positive(); }

    template <class T>
    Profile<T> at(T u) const {  // f, f′ and f″
        const T f = 1 / (T(offset) + u);
        return {f, -f * f, 2 * f * f * f};
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "A rational kernel");
