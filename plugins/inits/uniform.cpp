#include <steinlab/init.hpp>

namespace {

using namespace steinlab;

struct Uniform final : Init {
    std::vector<double> low{-2};
    std::vector<double> high{2};

    void declare(Options& options) override {
        options.add("low", low, "One value, or one for each coordinate");
        options.add("high", high, "One value, or one for each coordinate");
    }

    void prepare(const Target& target) override {
        lows = per_coordinate("low", low, target.dimension());
        highs = per_coordinate("high", high, target.dimension());
        if (!std::ranges::equal(lows, highs, std::less_equal())) refuse("low", "must not be above high.");
    }

    void draw(Index /*index*/, Random& random, std::span<double> point) const override {
        for (std::size_t k = 0; k < point.size(); ++k) point[k] = std::lerp(lows[k], highs[k], random.uniform());
    }

private:
    std::vector<double> lows, highs;
};

}  // namespace

STEINLAB_PLUGIN(Uniform, "uniform", "Uniform in a box, on the unconstrained scale");
