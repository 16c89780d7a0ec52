#include <steinlab/density.hpp>

namespace {

using namespace steinlab;

/// x ~ N(0, 1), y ~ N(bend · x², 1). To write the score yourself, derive from Target instead.
struct Mine final : Density {
    double bend = 0.5;

    void declare(Options& options) override { options.add("bend", bend, "How far the ridge curves"); }

    Index dimension() const override { return 2; }

    Expression log_density(Operand point) const override {
        const Expression x = slice(point, 0, {});
        const Expression y = slice(point, 1, {});
        return -(square(x) + square(y - bend * square(x))) / 2;
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "A bent normal");
