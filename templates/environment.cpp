#include <steinlab/environment.hpp>

namespace {

using namespace steinlab;

/// The state is a place on a line. Each turn is a step left or right, and pays 1 near the origin.
struct Mine final : Environment {
    Sizes sizes() const override { return {.state = 1, .actions = 2, .horizon = 30}; }
    std::optional<double> goal() const override { return 20; }

    void reset(Random& random, std::span<double> state) const override { state[0] = 2 * random.uniform() - 1; }

    void step(const Turn& turn) const override {
        for (Index e = 0; e < turn.states.cols; ++e) {
            const double place = turn.states(0, e) += 0.2 * turn.actions[e] - 0.1;
            turn.rewards[e] = place * place < 0.1 ? 1 : 0;
        }
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Walk back to the origin");
