#pragma once

#include <steinlab/target.hpp>

namespace steinlab {

/// Where particles start.
class STEINLAB_API Init : public Plugin {
public:
    static constexpr const char* kind = "init";

    /// Checks the options against the prepared target, which outlives the plugin.
    virtual void prepare(const Target& target) = 0;

    /// Writes the start of particle `index` on the unconstrained scale. Called from several threads.
    virtual void draw(Index index, Random& random, std::span<double> point) const = 0;

    /// How many particles it holds, if it cannot make any number of them.
    virtual std::optional<Index> count() const { return std::nullopt; }
};

}  // namespace steinlab
