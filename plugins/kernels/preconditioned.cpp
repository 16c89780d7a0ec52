#include "metric.hpp"

#include <steinlab/kernel.hpp>

namespace {

using namespace steinlab;

/// The matrix-valued kernel L Lᵀ k(L⁻¹x, L⁻¹x′) (Wang, Tang, Bajaj and Liu, 2019), which is plain SVGD on z = L⁻¹x.
class Preconditioned final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("kernel", kernel_, "Acts on the whitened particles");
        options.add("metric", form_, "By default dense if there are twice as many particles as dimensions")
            .one_of({"dense", "diagonal"});
    }

    void prepare(Index particles, Index dimension, Random random) override {
        if (form_.empty()) form_ = particles >= 2 * dimension ? "dense" : "diagonal";
        if (form_ == "dense" && particles <= dimension) refuse("metric", "needs more particles than dimensions.");
        z_ = g_ = direction_ = Matrix<double>(particles, dimension);
        kernel_->prepare(particles, dimension, random);
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        if (interaction.adapt)
            metric_.fit(interaction.particles, interaction.scores,
                        form_ == "dense" ? Metric::Form::dense : Metric::Form::diagonal);
        metric_.whiten(interaction.particles, z_);
        metric_.pull(interaction.scores, g_);
        kernel_->forces(interaction.with(z_, g_), direction_);
        metric_.push(direction_, phi);
    }

    void trace(Figures& figures) const override { kernel_->trace(figures); }

private:
    Slot<Kernel> kernel_{"rbf"};
    std::string form_;
    Metric metric_;
    Matrix<double> z_, g_, direction_;
};

}  // namespace

STEINLAB_PLUGIN(Preconditioned, "preconditioned",
                "Matrix-valued: another kernel, in coordinates that whiten the target");
