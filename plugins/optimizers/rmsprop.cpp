#include <steinlab/optimizer.hpp>

namespace {

using namespace steinlab;

/// As in Liu and Wang's code, which calls it AdaGrad: the mean square starts at the first direction's square.
struct RmsProp final : OptimizerRule<RmsProp, 1> {
    double memory = 0.9;
    double epsilon = 1e-6;

    void declare(Options& options) override {
        options.add("memory", memory, "Share of the mean square that is kept at each step").at_least(0).below(1);
        options.add("epsilon", epsilon, "Added to the root mean square").positive();
    }

    template <class T>
    void update(Update<T> u) const {
        const auto kept = static_cast<T>(u.step == 0 ? 0 : memory);
        const auto floor = static_cast<T>(epsilon);
        T* square = u.history[0];
        vector_for(u.size, [=](Index i) {
            const T phi = u.direction[i];
            square[i] = kept * square[i] + (1 - kept) * phi * phi;
            u.direction[i] = u.rate * phi / (floor + std::sqrt(square[i]));
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(RmsProp, "rmsprop", "Divides by a running root mean square, as the SVGD paper's code does");
