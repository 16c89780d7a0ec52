#include <steinlab/environment.hpp>

namespace {

using namespace steinlab;

/// Two turns at two levers, which pay 1 and 3.
struct Levers final : Environment {
    Sizes sizes() const override { return {.state = 1, .actions = 2, .horizon = 2}; }
    void reset(Random& /*random*/, std::span<double> state) const override { state[0] = 0; }
    void step(const Turn& turn) const override {
        for (Index e = 0; e < turn.states.cols; ++e) turn.rewards[e] = 1 + 2 * turn.actions[e];
    }
};

}  // namespace

STEINLAB_PLUGIN(Levers, "levers", "A bandit");
