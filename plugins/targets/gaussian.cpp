#include "elliptical.hpp"

namespace {

using namespace steinlab;

struct Gaussian final : Elliptical {
    void evaluate(const Query& query) const override {
        thread_local Matrix<double> scratch;
        normal.evaluate(query.points, query.score_or(scratch), query.log_density);
        for (double& value : query.log_density) value = normal.log_density(value);
    }

    bool curvature(std::span<const double> /*point*/, View<double> matrix) const override {
        normal.precision(matrix);
        return true;
    }

    Truth truth() const override {
        return {normal.mean(), normal.sd(),
                [this](Random& random, std::span<double> point) { normal.draw(random, point); }};
    }
};

}  // namespace

STEINLAB_PLUGIN(Gaussian, "gaussian", "Multivariate normal");
