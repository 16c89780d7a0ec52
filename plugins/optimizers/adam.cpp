#include <steinlab/optimizer.hpp>

namespace {

using namespace steinlab;

/// Kingma and Ba (2015).
struct Adam final : OptimizerRule<Adam, 2> {
    double beta1 = 0.9;
    double beta2 = 0.999;
    double epsilon = 1e-8;

    void declare(Options& options) override {
        options.add("beta1", beta1, "Share of the mean that is kept at each step").at_least(0).below(1);
        options.add("beta2", beta2, "Share of the mean square that is kept at each step").at_least(0).below(1);
        options.add("epsilon", epsilon, "Added to the root mean square").positive();
    }

    template <class T>
    void update(Update<T> u) const {
        const auto taken = static_cast<double>(u.step + 1);
        const auto rate = static_cast<T>(u.rate / (1 - std::pow(beta1, taken)));
        const auto unbias = static_cast<T>(1 / (1 - std::pow(beta2, taken)));
        const auto fresh1 = static_cast<T>(1 - beta1);
        const auto fresh2 = static_cast<T>(1 - beta2);
        const auto floor = static_cast<T>(epsilon);
        T* mean = u.history[0];
        T* square = u.history[1];
        vector_for(u.size, [=](Index i) {
            const T phi = u.direction[i];
            mean[i] += fresh1 * (phi - mean[i]);
            square[i] += fresh2 * (phi * phi - square[i]);
            u.direction[i] = rate * mean[i] / (floor + std::sqrt(unbias * square[i]));
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(Adam, "adam", "A running mean over a running root mean square");
