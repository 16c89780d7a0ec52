#include <steinlab/optimizer.hpp>

namespace {

using namespace steinlab;

/// The 0 is how many numbers it remembers for each coordinate.
struct Mine final : OptimizerRule<Mine, 0> {
    template <class T>
    void update(Update<T> u) const {
        vector_for(u.size, [=](Index i) { u.direction[i] = u.rate * std::tanh(u.direction[i]); });
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Plain steps of bounded length");
