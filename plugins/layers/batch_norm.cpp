#include "channels.hpp"

namespace {

using namespace steinlab;

/// Ioffe and Szegedy (2015). Only a trainer that moves the weights uses the statistics of the batch; everything else
/// uses the running ones.
class BatchNorm final : public ChannelAffine {
public:
    void declare(Options& options) override { options.add("epsilon", epsilon_, "Added to the variance").at_least(0); }

    std::vector<Parameter> parameters() const override {
        std::vector<Parameter> all = ChannelAffine::parameters();
        for (const char* statistic : {"running_mean", "running_var"})
            all.push_back({statistic, {channels}, Parameter::Role::statistic});
        return all;
    }

    void initialize(Random& random, std::span<float> weights) const override {
        ChannelAffine::initialize(random, weights);
        std::ranges::fill(weights.last(channels), 1.0F);
    }

    /// A pass saves the mean, the variance and 1/√(variance + ε) that it used.
    Index saved_size() const override { return 3 * channels; }

    void forward(const Pass& pass) const override {
        float* mean = pass.saved.data();
        float* variance = mean + channels;
        float* factor = variance + channels;
        if (uses_batch(pass)) {
            const auto x = by_pixel(pass.inputs[0]);
            const float share = 1 / static_cast<float>(x.rows);
            std::fill_n(mean, 2 * channels, 0.0F);
            vector_for(x.rows, x.cols, [=](Index p, Index c) { mean[c] += share * x(p, c); });
            vector_for(x.rows, x.cols,
                       [=](Index p, Index c) { variance[c] += share * (x(p, c) - mean[c]) * (x(p, c) - mean[c]); });
        } else {
            std::ranges::copy(pass.weights.last(2 * channels), mean);
        }
        vector_for(channels, [=, floor = static_cast<float>(epsilon_)](Index c) {
            factor[c] = 1 / std::sqrt(variance[c] + floor);
        });
        apply(pass, mean, factor);
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        const float* mean = pass.saved.data();
        const float* factor = mean + 2 * channels;
        const View<const float> sums = apply_back(pass, gradients, mean, factor, uses_batch(pass));
        if (!uses_batch(pass)) return;

        const auto x = by_pixel(pass.inputs[0]);
        const auto below = by_pixel(gradients.inputs[0]);
        const float* weight = pass.weights.data();
        const auto count = static_cast<float>(x.rows);
        vector_for(below.rows, below.cols, [=, share = 1 / count](Index p, Index c) {
            below(p, c) -= share * factor[c] * weight[c] * (sums(1, c) + (x(p, c) - mean[c]) * factor[c] * sums(0, c));
        });
        for (Index e = 0; gradients.wanted == Wanted::all && e < 2 * channels; ++e) {
            const float measured = e < channels ? mean[e] : mean[e] * count / (count - 1);
            gradients.weights[2 * channels + e] +=
                static_cast<float>(pass.output.rows) * (measured - weight[2 * channels + e]);
        }
    }

private:
    bool uses_batch(const Pass& pass) const { return pass.training && pass.output.size() > channels; }

    double epsilon_ = 1e-5;
};

}  // namespace

STEINLAB_PLUGIN(BatchNorm, "batch_norm", "Batch normalisation of each channel");
