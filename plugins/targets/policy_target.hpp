#pragma once

#include <steinlab/environment.hpp>
#include <steinlab/network.hpp>
#include <steinlab/target.hpp>

namespace steinlab {

/// p(θ) ∝ exp(J(θ)/temperature) over the weights of a softmax policy, where J is the expected return (Liu,
/// Ramachandran, Liu and Peng, 2017). The score is estimated by REINFORCE, with the other episodes' returns as the
/// baseline.
class PolicyTarget : public Target {
public:
    /// Without a `preset` the recipe must name the environment.
    explicit PolicyTarget(std::string preset = {}) : environment_(std::move(preset)) {}

    void declare(Options& options) override;
    void prepare(const Data* data) override;

    Index dimension() const override { return network_.weight_count(); }
    bool has_log_density() const override { return false; }
    bool is_identified() const override { return false; }
    Cost cost(Index /*batch*/) const override { return {50.0 * episodes_ * static_cast<double>(sizes_.horizon)}; }
    void evaluate(const Query& query) const override;
    Names names() const override;
    void start(Random& random, std::span<double> point) const override;
    void measure(View<const double> particles, Random random, Figures& figures) const override;
    std::optional<Verdict> judge(const Figures& metrics) const override;

private:
    struct Rollout;

    /// Plays the episodes side by side, into this thread's scratch space.
    Rollout& play(std::span<const double> point, Random random) const;
    void write_score(Rollout& rollout, std::span<double> score) const;

    Slot<Environment> environment_;
    int hidden_ = 16;
    int episodes_ = 16;
    double temperature_ = 10;
    double discount_ = 0.99;

    Environment::Sizes sizes_{};
    Network network_;
};

}  // namespace steinlab
