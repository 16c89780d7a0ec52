#include <steinlab/init.hpp>

namespace {

using namespace steinlab;

struct Gaussian final : Init {
    std::vector<double> mean{0};
    std::vector<double> sd{1};

    void declare(Options& options) override {
        options.add("mean", mean, "One value, or one for each coordinate");
        options.add("sd", sd, "One value, or one for each coordinate").at_least(0);
    }

    void prepare(const Target& target) override {
        means = per_coordinate("mean", mean, target.dimension());
        sds = per_coordinate("sd", sd, target.dimension());
    }

    void draw(Index /*index*/, Random& random, std::span<double> point) const override {
        for (std::size_t k = 0; k < point.size(); ++k) point[k] = means[k] + sds[k] * random.normal();
    }

private:
    std::vector<double> means, sds;
};

}  // namespace

STEINLAB_PLUGIN(Gaussian, "gaussian", "Independent normal coordinates, on the unconstrained scale");
