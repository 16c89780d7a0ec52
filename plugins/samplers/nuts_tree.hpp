#pragma once

#include "../kernels/metric.hpp"

#include <steinlab/target.hpp>

namespace steinlab {

/// One transition of the No-U-Turn sampler (Hoffman and Gelman, 2014), with multinomial sampling and the criterion on
/// summed momenta (Betancourt, 2017). Momenta are in the metric's coordinates. An instance is scratch space.
class NutsTree {
public:
    struct Point {
        std::vector<double> x, score;
        double log_density = 0;
    };
    struct Outcome {
        /// The mean probability over the trajectory.
        double acceptance = 0;
        Index leaps = 0;
        bool has_diverged = false;
    };

    Outcome transition(const Target& target, const Metric& metric, double size, int most_depth, Random random,
                       Point& point);

private:
    struct End {
        Point point;
        std::vector<double> momentum, force;
    };
    /// A stretch of trajectory, from `first` to `last` in the order of building.
    struct Stretch {
        std::vector<double> first, last, sum;
        Point proposal;
        double log_weight = 0;
    };

    bool build(int depth, End& end, double size, Stretch& stretch);
    bool leap(End& end, double size, Stretch& stretch);
    /// Appends `next`. False if the whole, or either part with the other's nearest point, makes a U-turn.
    bool append(Stretch& stretch, Stretch& next, bool favours_next);

    const Target* target_ = nullptr;
    const Metric* metric_ = nullptr;
    Random random_;
    double energy_ = 0;
    Outcome outcome_;
    std::array<End, 2> ends_;
    std::vector<Stretch> spare_;
    Stretch whole_;
    std::vector<double> move_;
};

}  // namespace steinlab
