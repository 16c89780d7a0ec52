#pragma once

#include <steinlab/draws.hpp>

namespace steinlab {

/// One more file format for the draws of Markov chains.
class STEINLAB_API Writer : public Plugin {
public:
    static constexpr const char* kind = "writer";

    /// Its name in the run's folder.
    virtual std::string file() const = 0;

    /// The file's bytes. `values` has a row for each of the draws and a column for each of `names`. Instances may be
    /// called from several threads at once.
    virtual std::string encode(const Draws& draws, View<const double> values,
                               std::span<const std::string> names) const = 0;
};

}  // namespace steinlab
