#pragma once

#include <vector>

namespace steinlab {

/// Short steps can be faster on one thread than on several, depending on how far apart the cores are and on what
/// else is running. Results are the same either way, so this tries the other way now and then and keeps the better.
class Pacer {
public:
    /// Whether the next step should run on one thread.
    bool is_alone() const { return prefers_alone_ != (phase_ == Phase::trial); }

    /// Takes the time of that step.
    void record(double seconds);

private:
    /// A trial must beat the steps both before and after it, as their cost may drift.
    enum class Phase { rest, before, trial, after };

    Phase phase_ = Phase::rest;
    bool prefers_alone_ = false;
    double rest_ = 0.005;
    std::vector<double> times_;
    double elapsed_ = 0;
    double before_ = 0;
    double trial_ = 0;
};

}  // namespace steinlab
