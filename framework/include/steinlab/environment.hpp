#pragma once

#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

namespace steinlab {

/// A task for the target `policy`, with a finite set of actions. It holds no state of its own, and every const
/// function may be called from several threads.
class STEINLAB_API Environment : public Plugin {
public:
    static constexpr const char* kind = "environment";

    struct Sizes {
        /// The numbers in a state, all of which the policy sees.
        Index state;
        Index actions;
        /// The most turns in an episode.
        Index horizon;
    };
    virtual Sizes sizes() const = 0;

    /// Writes an episode's first state.
    virtual void reset(Random& random, std::span<double> state) const = 0;

    /// One turn of several episodes.
    struct Turn {
        /// A column for each episode, to be updated.
        View<double> states;
        /// By episode, from 0.
        const double* actions;
        /// To be written.
        double* rewards;
        /// All 0; gets a 1 for an episode that ends with this turn.
        double* ends;
        Random& random;
    };
    virtual void step(const Turn& turn) const = 0;

    /// The mean return at which the task counts as solved, if there is one.
    virtual std::optional<double> goal() const { return std::nullopt; }
};

}  // namespace steinlab
