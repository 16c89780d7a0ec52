#pragma once

#include <steinlab/figures.hpp>
#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>
#include <steinlab/team.hpp>

namespace steinlab {

struct Interaction {
    /// Both n × d with no gap between rows, like `phi`.
    View<const double> particles;
    View<const double> scores;
    /// The weights of the two forces.
    double attraction = 1;
    double repulsion = 1;
    /// Whether the kernel fits itself (its bandwidth, say) to these particles first, or keeps its last fit.
    bool adapt = true;
    /// Other processes that make the same call, and can share the work.
    const Team* team = nullptr;
    /// Whether the pairs may be worked out in float32.
    bool is_single = false;
    /// For a kernel that draws new random numbers at each step.
    Index step = 0;
    /// If the particles are a random sample of so many, φ should estimate the force of all of those.
    Index population = 0;

    /// The same, for other particles or in other coordinates.
    Interaction with(View<const double> new_particles, View<const double> new_scores) const {
        Interaction other = *this;
        other.particles = new_particles;
        other.scores = new_scores;
        return other;
    }
};

/// The kernel of SVGD, in full generality. For a function of distance derive from `Radial` (radial.hpp) instead.
class STEINLAB_API Kernel : public Plugin {
public:
    static constexpr const char* kind = "kernel";

    /// Called once, before `forces`.
    virtual void prepare(Index /*particles*/, Index /*dimension*/, Random /*random*/) {}

    /// Writes φ(x_i) = (1/n) Σ_j [ attraction · k(x_j, x_i) s_j + repulsion · ∇_{x_j} k(x_j, x_i) ] to row i of
    /// `phi`. With `adapt`, the result must not depend on earlier calls. A score that is not finite must show in it, or
    /// make it throw. One thread calls it, and it may use `parallel_for`.
    virtual void forces(const Interaction& interaction, View<double> phi) = 0;

    /// Adds what is worth tracing about the last fit.
    virtual void trace(Figures& /*figures*/) const {}
};

}  // namespace steinlab
