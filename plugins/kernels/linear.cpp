#include "columns.hpp"

#include <steinlab/kernel.hpp>
#include <steinlab/product.hpp>

namespace {

using namespace steinlab;

/// k = 1 + z·z′/h, with z measured from the particles' mean. At a fixed point, more than d particles have a normal
/// target's mean and covariance exactly (Liu and Wang, 2018). φ = attraction · (s̄ + Z ZᵀS/(n h)) + repulsion · Z/h.
class Linear final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("bandwidth", rule_, "h: a number, or the particles' mean variance at each step")
            .positive()
            .one_of({"variance"});
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        const Index n = phi.rows;
        const Index d = phi.cols;
        if (interaction.adapt) column_means(interaction.particles, centre_);
        const View<const double> z = subtract(interaction.particles, centre_, centred_);
        if (const auto* fixed = std::get_if<double>(&rule_)) {
            bandwidth_ = *fixed;
        } else if (interaction.adapt) {
            const double squares = vector_sum(z.size(), [=](Index e) { return z.data[e] * z.data[e]; });
            bandwidth_ = squares > 0 ? squares / static_cast<double>(z.size()) : 1;
        }
        if (d < n) {
            multiply(transposed(z), interaction.scores, inner_.resize(d, d));
            multiply(z, inner_, phi);
        } else {
            multiply(z, transposed(z), inner_.resize(n, n));
            multiply(inner_, interaction.scores, phi);
        }
        column_means(interaction.scores, mean_score_);
        const double* mean = mean_score_.data();
        const double pull = interaction.attraction;
        const double share = 1 / (static_cast<double>(n) * bandwidth_);
        const double push = interaction.repulsion / bandwidth_;
        vector_for(n, d, [=](Index i, Index k) { phi(i, k) = pull * (mean[k] + share * phi(i, k)) + push * z(i, k); });
    }

    void trace(Figures& figures) const override { figures.emplace_back("bandwidth", bandwidth_); }

private:
    NumberOrText rule_ = "variance";
    double bandwidth_ = 1;
    std::vector<double> centre_, mean_score_;
    Matrix<double> centred_, inner_;
};

}  // namespace

STEINLAB_PLUGIN(Linear, "linear",
                "1 + x·x′/h about the particles' mean; exact for a normal target's first two moments");
