#pragma once

#include <steinlab/figures.hpp>
#include <steinlab/fitted.hpp>
#include <steinlab/optimizer.hpp>

namespace steinlab {

/// Minibatch steps on the mean log-likelihood less β times the compression loss.
class Descent {
public:
    struct Plan {
        /// By node.
        std::vector<Wanted> wanted;
        /// The nodes whose compression loss counts. If there are none, the noise is off.
        std::vector<Index> noisy;
        const Optimizer* for_weights = nullptr;
        const Optimizer* for_variances = nullptr;
        Index steps = 0;
        /// Whether batch normalisation follows the batches and a gaussian likelihood's noise is fitted.
        bool is_training = false;
        double weight_decay = 0;
    };

    /// Writes the inputs and responses of some of a batch's rows. Called from several threads.
    using Gather = std::function<void(std::span<const Index> rows, View<float> inputs, std::vector<float>& responses)>;
    static Gather from(const Data& data);

    /// `fitted` must outlive it.
    Descent(FittedNetwork& fitted, Plan plan);

    void step(Index step, std::span<const Index> rows, const Gather& gather, double beta, Random random);

    /// Adds the loss and the accuracy since the last call, and the information now.
    void trace(Figures& figures);
    void exchange(State& state);

private:
    /// A parameter that moves.
    struct Group {
        Network::Range range;
        Parameter::Role role;
        Ascent<float> ascent;
    };

    struct Totals {
        double log_likelihood = 0;
        double right = 0;
    };

    Totals add_block(std::span<const Index> rows, const Gather& gather, float weight, Random random,
                     std::span<float> gradient) const;
    Totals find_gradient(std::span<const Index> rows, const Gather& gather, Random random);
    void move(Index step, float noise_slope);

    FittedNetwork& fitted_;
    Plan plan_;
    std::vector<Group> groups_;
    Index moving_ = 0;
    Ascent<float> noise_ascent_;
    /// A row for each share of the batch. Only the groups' parts are ever touched.
    Matrix<float> gradients_;

    double rows_seen_ = 0;
    double loss_seen_ = 0;
    double right_seen_ = 0;
    double compression_ = 0;
};

}  // namespace steinlab
