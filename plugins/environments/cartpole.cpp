#include <steinlab/environment.hpp>
#include <steinlab/simd.hpp>

#include <numbers>

namespace {

using namespace steinlab;

/// The pole on a cart of Barto, Sutton and Anderson (1983), without friction, in Euler steps of 0.02 s. A state is the
/// cart's place and speed, and the pole's angle and its rate. Each turn pays 1.
struct Cartpole final : Environment {
    int horizon = 200;

    void declare(Options& options) override {
        options.add("horizon", horizon, "The most turns in an episode").at_least(1).at_most(1e5);
    }

    Sizes sizes() const override { return {.state = 4, .actions = 2, .horizon = horizon}; }
    std::optional<double> goal() const override { return 0.975 * horizon; }

    void reset(Random& random, std::span<double> state) const override {
        for (double& value : state) value = 0.1 * random.uniform() - 0.05;
    }

    void step(const Turn& turn) const override {
        constexpr double gravity = 9.8, pole_mass = 0.1, mass = 1.1, half_length = 0.5, push = 10, tick = 0.02;
        constexpr double farthest = 2.4, steepest = 12 * std::numbers::pi / 180;
        vector_for(turn.states.cols, [s = turn.states, actions = turn.actions, rewards = turn.rewards,
                                      ends = turn.ends](Index e) {
            const double sine = std::sin(s(2, e));
            const double cosine = std::sqrt(1 - sine * sine);  // an episode ends long before the pole is level
            const double drive =
                (push * (2 * actions[e] - 1) + pole_mass * half_length * s(3, e) * s(3, e) * sine) / mass;
            const double turning =
                (gravity * sine - cosine * drive) / (half_length * (4.0 / 3 - pole_mass * cosine * cosine / mass));
            s(0, e) += tick * s(1, e);
            s(1, e) += tick * (drive - pole_mass * half_length * turning * cosine / mass);
            s(2, e) += tick * s(3, e);
            s(3, e) += tick * turning;
            rewards[e] = 1;
            ends[e] = std::max(std::abs(s(0, e)) - farthest, std::abs(s(2, e)) - steepest) > 0 ? 1 : 0;
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(Cartpole, "cartpole", "Balance a pole by pushing its cart left or right");
