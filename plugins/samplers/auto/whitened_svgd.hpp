#pragma once

#include "walkers.hpp"

#include <steinlab/kernel.hpp>

namespace steinlab {

/// SVGD in coordinates that whiten the target, with a rate that finds itself (docs/methods.md).
class WhitenedSvgd {
public:
    /// Returns false, and leaves the particles, once the direction is shorter than `tolerance`.
    bool step(const Target& target, Kernel& kernel, double tolerance, Walkers& particles);

    Index steps() const { return steps_; }
    void exchange(State& state);

private:
    Matrix<double> direction(Kernel& kernel, const Walkers& particles) const;

    Metric metric_;
    Matrix<double> last_move_;
    double rate_ = 0.1;
    Index steps_ = 0;
};

/// Dense if there are points enough.
inline Metric::Form form_for(const Walkers& walkers) {
    return walkers.size() >= 2 * walkers.points.cols ? Metric::Form::dense : Metric::Form::diagonal;
}

}  // namespace steinlab
