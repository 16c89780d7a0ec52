#pragma once

#include "walkers.hpp"

namespace steinlab {

/// Sequential Monte Carlo from a normal ten times as wide as the particles to the target, to look for other modes.
class Tempering {
public:
    /// Replaces the particles by draws from that normal. False, with no change, if the target fails at all of them.
    bool start(const Target& target, Random random, Walkers& particles);

    /// One rise in temperature. False after the last.
    bool step(const Target& target, Random random, Walkers& particles);

    bool has_arrived() const { return weight_ == 1; }
    void exchange(State& state);

private:
    Metric metric_;
    double weight_ = 0;
    double size_ = 0;
    Index steps_ = 0;
};

}  // namespace steinlab
