#pragma once

#include <steinlab/plugin.hpp>
#include <steinlab/simd.hpp>
#include <steinlab/state.hpp>

#include <array>

namespace steinlab {

/// A run of `size` coordinates to be updated.
template <class T>
struct Update {
    Index size;
    /// In: the uphill direction. Out: the move, which the caller adds to the position.
    T* direction;
    /// The optimizer's memory of these coordinates: `histories()` arrays, all zero at first.
    std::array<T*, 2> history;
    /// Counted from 0.
    Index step;
    /// After decay.
    T rate;
};

/// Turns a direction into a move, coordinate by coordinate. Derive from `OptimizerRule`.
class STEINLAB_API Optimizer : public Plugin {
public:
    static constexpr const char* kind = "optimizer";

    /// How many numbers it remembers for each coordinate: 0, 1 or 2.
    virtual int histories() const = 0;
    /// Called from several threads, on different coordinates.
    virtual void apply(const Update<double>& update) const = 0;
    virtual void apply(const Update<float>& update) const = 0;

    /// The rate at `step` (from 0) of `steps`.
    double rate(Index step, Index steps) const;

    bool decays() const { return decay_ != "none"; }

    void declare_kind(Options& options) final;

private:
    double rate_ = 0.05;
    std::string decay_ = "none";
};

/// Serves both precisions from `template <class T> void update(Update<T>) const`.
template <class Self, int Histories>
class OptimizerRule : public Optimizer {
public:
    int histories() const final { return Histories; }
    void apply(const Update<double>& update) const final { static_cast<const Self&>(*this).update(update); }
    void apply(const Update<float>& update) const final { static_cast<const Self&>(*this).update(update); }
};

/// An optimizer at work on one array, with its memory. For float and double.
template <class T>
class STEINLAB_API Ascent {
public:
    void start(const Optimizer& optimizer, Index size);

    /// Replaces `direction` by the next position, and says whether all of that is finite.
    bool advance(std::span<const T> position, std::span<T> direction, Index step, Index steps);

    void exchange(State& state, const std::string& name) { state.field(name, history_.flat()); }

private:
    const Optimizer* optimizer_ = nullptr;
    Matrix<T> history_;
};

}  // namespace steinlab
