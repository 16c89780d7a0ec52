#include "columns.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/product.hpp>
#include <steinlab/radial.hpp>

namespace {

using namespace steinlab;

/// k = (1/m) Σ_l cos(w_l·(x − x′)) with w_l ~ N(0, 2/h), which tends to the RBF kernel (Rahimi and Recht, 2007).
/// With F = [cos Xwᵀ, sin Xwᵀ], φ = F G/(n m), G = attraction · FᵀS + repulsion · Σ_j ∇F(x_j): linear in n.
class RandomFeatures final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("features", count_, "m, the number of random frequencies").at_least(1).at_most(1e5);
        options.add("bandwidth", rule_, "h: a number, or the median rule on the first 256 particles")
            .positive()
            .one_of({"median"});
    }

    void prepare(Index /*particles*/, Index dimension, Random random) override {
        directions_.resize(count_, dimension);
        for (double& w : directions_.flat()) w = random.normal();
        if (std::holds_alternative<std::string>(rule_)) median_ = make<RadialKernel>("rbf");
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        if (interaction.adapt) adapt(interaction.particles);
        const Index n = phi.rows;
        const Index m = count_;
        const double frequency = std::sqrt(2 / bandwidth_);
        const View<double> features = features_.resize(n, 2 * m);
        multiply(subtract(interaction.particles, centre_, centred_), transposed(directions_), features.columns(0, m));
        parallel_blocks(n, 2.0 * count_, [=](Index begin, Index end) {
            // Two passes, since the compiler would join sin and cos into a call that has no vector form.
            const View<double> part = features.slice(begin, end);
            vector_for(part.rows, m, [=](Index i, Index l) { part(i, m + l) = std::sin(frequency * part(i, l)); });
            vector_for(part.rows, m, [=](Index i, Index l) { part(i, l) = std::cos(frequency * part(i, l)); });
        });

        const View<double> g = weights_.resize(2 * m, phi.cols);
        multiply(transposed(features), interaction.scores, g);
        column_means(features, means_);
        const double* means = means_.data();
        const View<const double> w = directions_;
        const double pull = interaction.attraction / static_cast<double>(n * m);
        const double push = interaction.repulsion * frequency / count_;
        vector_for(m, phi.cols, [=](Index l, Index k) {
            g(l, k) = pull * g(l, k) - push * means[m + l] * w(l, k);
            g(m + l, k) = pull * g(m + l, k) + push * means[l] * w(l, k);
        });
        multiply(features, g, phi);
    }

    void trace(Figures& figures) const override { figures.emplace_back("bandwidth", bandwidth_); }

private:
    void adapt(View<const double> particles) {
        const Index sample = std::min<Index>(particles.rows, 256);
        column_means(particles, centre_);
        bandwidth_ = median_ ? median_->fit_bandwidth(particles.slice(0, sample)) * std::log(sample + 1) /
                                   std::log(particles.rows + 1)
                             : std::get<double>(rule_);
    }

    int count_ = 128;
    NumberOrText rule_ = "median";
    std::shared_ptr<RadialKernel> median_;
    double bandwidth_ = 1;
    std::vector<double> centre_, means_;
    Matrix<double> directions_, centred_, features_, weights_;
};

}  // namespace

STEINLAB_PLUGIN(RandomFeatures, "random_features",
                "Random Fourier features of the RBF kernel; cost linear in the particles");
