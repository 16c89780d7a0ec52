#pragma once

#include "chains.hpp"
#include "tempering.hpp"
#include "whitened_svgd.hpp"

#include <steinlab/sampler.hpp>

#include <atomic>

namespace steinlab {

/// Counts the points that pass through.
class Counted final : public Target {
public:
    const Target* inner = nullptr;
    mutable std::atomic<Index> count = 0;

    Index dimension() const override { return inner->dimension(); }
    Cost cost(Index /*batch*/) const override { return inner->cost(std::ssize(inner->rows())); }
    void evaluate(const Query& query) const override {
        count += query.points.rows;
        inner->evaluate(query);
    }
};

/// A hybrid: SVGD finds the posterior and its shape, tempering looks for other modes, and Metropolis moves make the
/// draws right (docs/methods.md).
class Hybrid {
public:
    struct Sizes {
        Index particles, chains, draws;
        double gradients;
    };

    Hybrid(const Problem& problem, Sizes sizes, std::shared_ptr<Kernel> kernel);

    void step(Index step, Figures* trace);
    Index steps() const;
    void exchange(State& state);

    View<const double> particles() const { return particles_.points; }
    const Draws& draws() const { return draws_; }
    Index gradient_evaluations() const { return target_.count; }

private:
    enum Stage { exploring, tempering, sampling, polishing, done };

    void start_tempering(Random random);
    void start_chains();
    void check_draws();

    Sizes sizes_;
    std::shared_ptr<Kernel> kernel_;
    Random random_;
    Counted target_;

    Stage stage_ = exploring;
    Index steps_ = 0;
    Walkers starts_, particles_, spare_;
    WhitenedSvgd svgd_;
    Tempering tempering_;
    Chains chains_;
    Draws draws_;
};

}  // namespace steinlab
