#include <steinlab/kernel.hpp>
#include <steinlab/simd.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

class Sum final : public Kernel {
public:
    void declare(Options& options) override {
        options.add("kernels", slots_, "The terms").required();
        options.add("weights", weights_, "One for each term; by default 1").positive();
    }

    void prepare(Index particles, Index dimension, Random random) override {
        terms_ = slots_.all();
        if (weights_.empty()) weights_.assign(terms_.size(), 1);
        if (weights_.size() != terms_.size())
            refuse("weights", fmt::format("must have one value for each of the {} kernels.", terms_.size()));
        for (Index t = 0; t < std::ssize(terms_); ++t) terms_[t]->prepare(particles, dimension, random.stream(t));
    }

    void forces(const Interaction& interaction, View<double> phi) override {
        const View<double> part = part_.resize(phi.rows, phi.cols);
        for (std::size_t t = 0; t < terms_.size(); ++t) {
            Interaction weighted = interaction;
            weighted.attraction *= weights_[t];
            weighted.repulsion *= weights_[t];
            terms_[t]->forces(weighted, t == 0 ? phi : part);
            if (t > 0) vector_for(phi.size(), [=](Index e) { phi.data[e] += part.data[e]; });
        }
    }

    void trace(Figures& figures) const override {
        for (std::size_t t = 0; t < terms_.size(); ++t) {
            Figures own;
            terms_[t]->trace(own);
            for (const auto& [name, value] : own) figures.emplace_back(fmt::format("{}[{}]", name, t + 1), value);
        }
    }

private:
    Slots<Kernel> slots_;
    std::vector<double> weights_;
    std::vector<std::shared_ptr<Kernel>> terms_;
    Matrix<double> part_;
};

}  // namespace

STEINLAB_PLUGIN(Sum, "sum", "A weighted sum of other kernels");
