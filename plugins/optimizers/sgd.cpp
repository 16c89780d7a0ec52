#include <steinlab/optimizer.hpp>

namespace {

using namespace steinlab;

struct Sgd final : OptimizerRule<Sgd, 1> {
    double momentum = 0;

    void declare(Options& options) override {
        options.add("momentum", momentum, "Share of the last velocity that is kept").at_least(0).below(1);
    }

    template <class T>
    void update(Update<T> u) const {
        const auto kept = static_cast<T>(momentum);
        T* velocity = u.history[0];
        vector_for(u.size, [=](Index i) {
            velocity[i] = kept * velocity[i] + u.direction[i];
            u.direction[i] = u.rate * velocity[i];
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(Sgd, "sgd", "Plain steps of rate times the direction, with optional momentum");
