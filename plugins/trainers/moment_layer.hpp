#pragma once

#include <steinlab/random.hpp>
#include <steinlab/state.hpp>

namespace steinlab {

/// A Gamma distribution over a precision.
struct GammaBelief {
    double shape = 6;
    double rate = 6;

    /// The mean of the variance.
    double variance() const { return rate / (shape - 1); }
    /// With the same first two moments as this times N(error; 0, `known` + 1/precision).
    GammaBelief after(double error, double known) const;
};

/// Means and variances of independent values.
struct Moments {
    std::vector<double> mean, variance;

    explicit Moments(Index size = 0) : mean(size), variance(size) {}
};

/// A linear layer of probabilistic backpropagation, with an optional rectifier. Its weights are independent normals,
/// and its output is divided by the root of their number.
class MomentLayer {
public:
    MomentLayer(Index inputs, Index outputs, bool is_rectified, Random random);

    /// `input` must last until `update`.
    const Moments& forward(const Moments& input);
    /// From the derivatives of log Z by the output's moments, updates the weights. With `passes_back`, it
    /// returns those by the input's.
    const Moments& update(const Moments& slopes, bool passes_back);
    /// One round of expectation propagation for the factors of the prior, which share `precision`.
    void refine_prior(GammaBelief& precision);

    /// As the parameters of a variational layer with a variance for each weight.
    void export_to(std::span<float> parameters, double prior_variance) const;
    void exchange(State& state, const std::string& name);

private:
    bool is_rectified_;
    /// A row for each input, and a last one for the bias.
    Matrix<double> means_, variances_;
    /// Each weight's prior factor: its natural parameters for the weight, and its parts of the shape and the rate.
    Matrix<double> factors_;

    const Moments* input_ = nullptr;
    Moments linear_, output_, inner_slopes_, input_slopes_;
    std::vector<double> chance_, density_;
};

}  // namespace steinlab
