#pragma once

#include <steinlab/program.hpp>
#include <steinlab/target.hpp>

namespace steinlab {

/// A log density and its score, compiled for whichever of them a query wants.
class STEINLAB_API DensityProgram {
public:
    DensityProgram() = default;
    DensityProgram(Operand log_density, Operand score);

    void evaluate(const Query& query) const;
    Target::Cost cost() const { return {both_.nanoseconds(), 8, 32}; }

private:
    Program both_, log_density_, score_;
};

/// A target that is written as a log density alone. The score is derived from it, and both run at vector speed.
class STEINLAB_API Density : public Target {
public:
    /// `x` is a vector of `dimension()`. All elements of the result are added up. It is called once, by `prepare`.
    virtual Expression log_density(Operand x) const = 0;

    /// An override must call this one last.
    void prepare(const Data* data) override;
    void evaluate(const Query& query) const final { program_.evaluate(query); }
    Cost cost(Index /*batch*/) const final { return program_.cost(); }

private:
    DensityProgram program_;
};

}  // namespace steinlab
