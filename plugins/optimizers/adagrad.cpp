#include <steinlab/optimizer.hpp>

namespace {

using namespace steinlab;

/// Duchi, Hazan and Singer (2011).
struct AdaGrad final : OptimizerRule<AdaGrad, 1> {
    double epsilon = 1e-8;

    void declare(Options& options) override { options.add("epsilon", epsilon, "Added to the root").positive(); }

    template <class T>
    void update(Update<T> u) const {
        const auto floor = static_cast<T>(epsilon);
        T* total = u.history[0];
        vector_for(u.size, [=](Index i) {
            total[i] += u.direction[i] * u.direction[i];
            u.direction[i] *= u.rate / (floor + std::sqrt(total[i]));
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(AdaGrad, "adagrad", "Divides by the root of the sum of all squares so far");
