#pragma once

#include <steinlab/view.hpp>

#include <cstdint>
#include <string_view>

namespace steinlab {

/// A counter-based random stream (Philox). Derive one for each purpose, step and particle, as in
/// `random.stream("noise").stream(step).stream(particle)`; its numbers then depend on nothing else, whichever
/// thread asks and whether or not the run was resumed. Cheap to copy.
class STEINLAB_API Random {
public:
    explicit Random(std::uint64_t seed = 0) : key_(seed) {}

    Random stream(std::string_view purpose) const;
    Random stream(Index index) const;

    std::uint64_t bits();
    /// In (0, 1), never at an end.
    double uniform();
    /// A whole number in [0, count).
    Index below(Index count);
    double normal();
    /// Standard normal numbers in bulk, at vector speed. None lies beyond 6.7.
    void normals(std::span<float> values);
    void normals(std::span<double> values);
    /// Gamma with rate 1.
    double gamma(double shape);
    /// Counts, as doubles.
    double binomial(double trials, double chance);
    double poisson(double rate);
    void shuffle(std::span<Index> items);

private:
    std::uint64_t key_;
    std::uint64_t counter_ = 0;
};

}  // namespace steinlab
