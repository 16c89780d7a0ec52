#pragma once

#include <steinlab/random.hpp>

namespace steinlab {

/// Minibatches. The rows are shuffled anew for each pass, and a batch that reaches the end of one pass is filled
/// from the next, so all batches have one size and all rows one weight. A batch depends on its step alone.
class STEINLAB_API Batches {
public:
    Batches() = default;
    /// `rows` must outlive it. A `size` of 0, or of all rows or more, gives all rows at every step.
    Batches(std::span<const Index> rows, Index size, Random random);

    /// Valid until the next call.
    std::span<const Index> at(Index step);

private:
    std::span<const Index> rows_;
    Random random_;
    Index pass_ = -1;
    std::vector<Index> order_;
    std::vector<Index> batch_;
};

}  // namespace steinlab
