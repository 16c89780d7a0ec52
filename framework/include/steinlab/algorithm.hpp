#pragma once

#include <steinlab/figures.hpp>
#include <steinlab/plugin.hpp>
#include <steinlab/state.hpp>

namespace steinlab {

/// A state and a step. The host owns the loop, the clock and the files, and calls from one thread.
class STEINLAB_API Algorithm : public Plugin {
public:
    /// How many steps it now expects to take in all. The host asks again after each one.
    virtual Index steps() const = 0;

    /// Slow work before step 0, which `steinlab check` does without and the steps' time does not count.
    virtual void set_up() {}

    /// Takes step number `step`, counted from 0. Unless `trace` is null it adds figures about the step there, which
    /// must not change the course of the run. If it throws, the results so far must still be readable.
    virtual void step(Index step, Figures* trace) = 0;

    /// Lists everything that `step` changes.
    virtual void exchange(State& state) = 0;

    /// Whether the steps so far are the same whatever their total, so that `steinlab resume` can add more.
    virtual bool is_extendable() const { return false; }

    /// Of one point on one batch each.
    virtual Index gradient_evaluations() const = 0;
};

}  // namespace steinlab
