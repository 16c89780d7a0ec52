#pragma once

#include <steinlab/plugin.hpp>

namespace steinlab {

/// An annealing schedule: the weight γ of the attraction as a run goes on.
class STEINLAB_API Schedule : public Plugin {
public:
    static constexpr const char* kind = "schedule";

    /// γ, finite and not negative, at `progress` in [0, 1) through the annealed part of the run.
    virtual double weight(double progress) const = 0;

    /// γ at `step` (from 0) of `steps`: `weight` over the first `fraction` of them, then 1.
    double at(Index step, Index steps) const;

    /// Whether γ is always 1.
    bool is_flat() const;

    void declare_kind(Options& options) final;

private:
    double fraction_ = 0.8;
};

}  // namespace steinlab
