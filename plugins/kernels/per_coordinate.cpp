#include <steinlab/kernel.hpp>
#include <steinlab/parallel.hpp>

#include <array>

namespace {

using namespace steinlab;

/// A diagonal matrix of kernels, each of which sees one coordinate and has its own bandwidth.
class PerCoordinate final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("kernel", kernel_, R"(For each coordinate. Pyro's is { type = "rbf", bandwidth = "pyro" })");
    }

    void prepare(Index particles, Index dimension, Random random) override {
        columns_.resize(dimension);
        for (Index k = 0; k < dimension; ++k)
            kernels_.emplace_back(kernel_.fresh())->prepare(particles, 1, random.stream(k));
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        parallel_blocks(phi.cols, 500 + 0.5 * static_cast<double>(phi.rows * phi.rows), [&](Index begin, Index end) {
            auto& [x, s, force] = columns_[begin];
            for (Index k = begin; k < end; ++k) {
                x.assign(interaction.particles.columns(k, k + 1));
                s.assign(interaction.scores.columns(k, k + 1));
                Interaction alone = interaction.with(x, s);
                alone.team = nullptr;
                kernels_[k]->forces(alone, force.resize(phi.rows, 1));
                for (Index i = 0; i < phi.rows; ++i) phi(i, k) = force.data[i];
            }
        });
    }

    void trace(Figures& figures) const override {
        Figures all;
        for (const auto& kernel : kernels_) kernel->trace(all);
        const std::size_t each = all.size() / kernels_.size();
        for (std::size_t f = 0; f < each; ++f) {
            double mean = 0;
            for (std::size_t k = 0; k < kernels_.size(); ++k)
                mean += all[k * each + f].second / static_cast<double>(kernels_.size());
            figures.emplace_back(all[f].first, mean);
        }
    }

private:
    Slot<Kernel> kernel_{"rbf"};
    std::vector<std::shared_ptr<Kernel>> kernels_;
    /// Scratch space, by the first coordinate of a block.
    std::vector<std::array<Matrix<double>, 3>> columns_;
};

}  // namespace

STEINLAB_PLUGIN(PerCoordinate, "per_coordinate", "One kernel for each coordinate, as Pyro does by default");
