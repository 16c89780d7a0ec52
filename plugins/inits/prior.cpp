#include <steinlab/init.hpp>

namespace {

using namespace steinlab;

struct Prior final : Init {
    const Target* model = nullptr;

    void prepare(const Target& target) override {
        model = &target;
        Random random;
        std::vector<double> point(target.dimension());
        if (!target.draw_prior(random, point)) refuse("", "needs a model that has a prior to draw from.");
    }

    void draw(Index /*index*/, Random& random, std::span<double> point) const override {
        model->draw_prior(random, point);
    }
};

}  // namespace

STEINLAB_PLUGIN(Prior, "prior", "Draws from the model's prior");
