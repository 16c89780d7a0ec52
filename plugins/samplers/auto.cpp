#include "auto/hybrid.hpp"
#include "auto/tuned_network.hpp"

#include <fmt/format.h>

namespace {

using namespace steinlab;

/// Chooses between the hybrid and, where that cannot serve, another sampler.
class Auto final : public Sampler {
public:
    void declare(Options& options) override {
        options.add("particles", particles_, "By default 100, or as many as [init] holds; 20 for a network")
            .at_least(2)
            .at_most(1e5);
        options.add("chains", chains_, "Of the last stage").at_least(2).at_most(1e4);
        options.add("draws", draws_, "Kept from each chain. If they mix slowly, it thins them").at_least(20);
        options.add("max_gradients", gradients_, "It does not try again if that would take it past this many")
            .positive();
    }

    void start(const Problem& problem) override {
        const Target& target = *problem.target;
        if (target.is_identified() && target.has_log_density() && target.has_score()) {
            const int count = *(particles_ = problem.particle_count(*this, "particles", particles_, 100));
            const auto kernel =
                make<Kernel>(fmt::format("{{ type = 'rbf', bandwidth_factor = {} }}", std::log(count + 1)));
            hybrid_.emplace(problem, Hybrid::Sizes{count, chains_, draws_, gradients_}, kernel);
            return;
        }
        particles_ = problem.particle_count(*this, "particles", particles_, 20);
        if (!target.is_identified() && !target.rows().empty()) {
            other_ = std::make_shared<TunedNetwork>(*this, *particles_);
        } else {
            other_ = make<Sampler>(target.has_score() ? fmt::format("{{ type = 'svgd', particles = {} }}", *particles_)
                                                      : "slice");
        }
        other_->start(problem);
    }

    void step(Index step, Figures* trace) override { hybrid_ ? hybrid_->step(step, trace) : other_->step(step, trace); }
    void exchange(State& state) override { hybrid_ ? hybrid_->exchange(state) : other_->exchange(state); }
    Index steps() const override { return hybrid_ ? hybrid_->steps() : other_->steps(); }
    Index gradient_evaluations() const override {
        return hybrid_ ? hybrid_->gradient_evaluations() : other_->gradient_evaluations();
    }
    View<const double> particles() const override { return hybrid_ ? hybrid_->particles() : other_->particles(); }
    const Draws* draws() const override { return hybrid_ ? &hybrid_->draws() : other_->draws(); }
    Index batch_size() const override { return hybrid_ ? 0 : other_->batch_size(); }
    bool promises_convergence() const override { return true; }

    std::string remark(bool converged) const override { return hybrid_ ? "" : other_->remark(converged); }

private:
    std::optional<int> particles_;
    int chains_ = 16;
    int draws_ = 250;
    double gradients_ = 3e6;

    std::optional<Hybrid> hybrid_;
    std::shared_ptr<Sampler> other_;
};

}  // namespace

STEINLAB_PLUGIN(Auto, "auto", "The default: SVGD, tempering and Metropolis moves, with nothing to tune");
