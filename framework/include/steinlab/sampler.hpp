#pragma once

#include <steinlab/algorithm.hpp>
#include <steinlab/batches.hpp>
#include <steinlab/draws.hpp>
#include <steinlab/init.hpp>

namespace steinlab {

/// What a sampler works on. The target and the init outlive it.
struct STEINLAB_API Problem {
    const Target* target = nullptr;
    /// Null if the recipe leaves the start to the target.
    const Init* init = nullptr;
    Random random = Random();
    /// Null if the recipe has none.
    const Data* data = nullptr;
    /// Null unless several processes run this sampler side by side. A sampler is free to ignore it.
    const Team* team = nullptr;

    /// `count` finite starting points.
    Matrix<double> starting_points(Index count) const;
    /// The same for particles that repel each other, which never parts those that coincide. It refuses if all do.
    Matrix<double> distinct_points(Index count) const;
    /// The same, and the log density and any score are finite there too. Others are drawn again.
    Matrix<double> feasible_points(Index count) const;
    /// What `option` of `sampler` says, or as many as the init holds, or else `usual`. A conflict is refused.
    int particle_count(const Plugin& sampler, std::string_view option, std::optional<int> given, int usual) const;
    /// For the sampler's option `batch_size`, which it refuses if the target has no rows.
    Batches batches(const Plugin& sampler, std::optional<int> size) const;
};

class STEINLAB_API Sampler : public Algorithm {
public:
    static constexpr const char* kind = "sampler";

    /// Checks the options against the problem and sets up the state before step 0.
    virtual void start(const Problem& problem) = 0;

    /// The present particles, on the unconstrained scale; valid until the next step.
    virtual View<const double> particles() const = 0;

    /// The rows of data that a step looks at; 0 for all.
    virtual Index batch_size() const { return 0; }

    /// Of a sampler that runs Markov chains: their draws, which are whole after the last step. The run is then
    /// summarised and judged on these, and not on the particles.
    virtual const Draws* draws() const { return nullptr; }

    /// True if it promises a right answer without tuning, so that a run that has not converged ends with status 3.
    virtual bool promises_convergence() const { return false; }

    /// What the verdict should add about the method, in whole sentences.
    virtual std::string remark(bool /*converged*/) const { return {}; }
};

/// Throws an error that names the step, particle and coordinate of the first value that is not finite, if any.
STEINLAB_API void require_finite(View<const double> values, std::string_view what, Index step, const Target& target);

}  // namespace steinlab
