#pragma once

#include <steinlab/parallel.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/statistics.hpp>

namespace steinlab {

/// Base of the samplers that run a set number of chains for a set time. A step is one transition of every chain.
class ChainSampler : public Sampler {
public:
    void declare(Options& options) override {
        options.add("chains", chains_, "By default 4, or as many as [init] holds").at_least(1).at_most(1e5);
        options.add("warmup", warmup, "Transitions of each chain before its first draw").at_least(0);
        options.add("draws", length_, "Kept from each chain").at_least(1);
        options.add("thinning", thinning_, "Transitions from one draw to the next").at_least(1);
    }

    void start(const Problem& problem) final {
        target = problem.target;
        random_ = problem.random.stream("transitions");
        chains_ = problem.particle_count(*this, "chains", chains_, 4);
        draws_ = Draws(*chains_, length_, target->dimension(), uses_log_density());
        draws_.thinning = thinning_;
        if (uses_log_density() && !target->has_log_density()) refuse("", "needs a target that has a log density.");
        points = uses_log_density() ? problem.feasible_points(*chains_) : problem.starting_points(*chains_);
        log_density.resize(points.rows);
        diverged.resize(points.rows);
        set_out(problem);
    }

    void step(Index step, Figures* trace) final {
        move(step, random_.stream(step), trace);
        shown_ = {};
        if (step < warmup) return;
        const Index draw = (step - warmup) / thinning_;
        for (Index c = 0; c < points.rows; ++c) {
            draws_.record(c, draw, points.row(c), log_density[c]);
            draws_.divergent[c * length_ + draw] += diverged[c];
        }
        if (step + 1 == steps()) shown_ = thinned(draws_.points, 100);
    }

    void exchange(State& state) override {
        state.field("points", points.flat());
        state.field("log_density", log_density);
        state.field("shown", shown_);
        state.field("evaluations", evaluations);
        draws_.exchange(state);
    }

    Index steps() const final { return warmup + Index{length_} * thinning_; }
    Index gradient_evaluations() const final { return evaluations; }
    /// The chains' present points, and in the end a hundred of the draws.
    View<const double> particles() const final { return shown_.rows > 0 ? shown_ : points; }
    const Draws* draws() const final { return &draws_; }

protected:
    virtual bool uses_log_density() const { return true; }
    /// Called when `points` hold the start.
    virtual void set_out(const Problem& problem) = 0;
    /// Updates the members below.
    virtual void move(Index step, Random random, Figures* trace) = 0;

    int warmup = 1000;
    const Target* target = nullptr;
    Matrix<double> points;
    std::vector<double> log_density, diverged;
    Index evaluations = 0;

private:
    std::optional<int> chains_;
    int length_ = 1000;
    int thinning_ = 1;

    Random random_;
    Draws draws_;
    Matrix<double> shown_;
};

}  // namespace steinlab
