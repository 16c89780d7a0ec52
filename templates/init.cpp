#include <steinlab/init.hpp>

namespace {

using namespace steinlab;

struct Mine final : Init {
    double radius = 2;

    void declare(Options& options) override { options.add("radius", radius, "Of the sphere").positive(); }

    void prepare(const Target& /*target*/) override {}

    void draw(Index /*index*/, Random& random, std::span<double> point) const override {
        double squares = 0;
        for (double& x : point) {
            x = random.normal();
            squares += x * x;
        }
        for (double& x : point) x *= radius / std::sqrt(squares);
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Points on a sphere");
