#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Normal final : Distribution {
    std::vector<Argument> signature() const override { return {{"y"}, {"mu"}, {"sigma", Domain::positive}}; }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return normal_log_density(square((y - mu) / sigma), log(sigma));
    }

    Expression mean(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        return mu;
    }

    double draw(Random& random, std::span<const double> arguments) const override {
        const auto [mu, sigma] = unpack<2>(arguments);
        return mu + sigma * random.normal();
    }

    void draw_many(Random& random, View<const double> arguments, View<double> values) const override {
        random.normals(values.flat());
        for (Index i = 0; i < values.rows; ++i) {
            for (double& value : values.row(i)) value = arguments(i, 0) + arguments(i, 1) * value;
        }
    }
};

}  // namespace

STEINLAB_PLUGIN(Normal, "normal", "Mean and standard deviation");
