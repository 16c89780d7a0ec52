#pragma once

#include <steinlab/fitted.hpp>
#include <steinlab/optimizer.hpp>

namespace steinlab {

/// Draws rows so that every class is as likely as any other.
class BalancedRows {
public:
    BalancedRows() = default;
    BalancedRows(const Data& data, std::span<const Index> rows);

    std::vector<Index> draw(Index count, Random random) const;

private:
    std::vector<std::vector<Index>> by_class_;
};

struct ClassifierFit {
    Index node;
    /// The most rows whose features are worked out.
    Index rows;
    Index steps;
    Index batch_size;
    const Optimizer& optimizer;
    double weight_decay;
};

/// Fits the classifier's weights on the frozen features, which are worked out once and without noise.
void fit_classifier(FittedNetwork& fitted, const Data& data, const ClassifierFit& fit, Random random);

/// Adds, for each filter of `nodes` in turn, the sum over `rows` of the mean squared gradient of its weights. Each
/// row's gradient is its own, for a response drawn from the network.
void add_sampled_fisher(const FittedNetwork& fitted, const Data& data, std::span<const Index> rows,
                        std::span<const Index> nodes, Random random, std::span<double> sums);

/// The `weight` of a layer of filters.
const Network::Part& filters_of(const Network& network, Index node);

}  // namespace steinlab
