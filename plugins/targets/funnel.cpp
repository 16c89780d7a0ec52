#include <steinlab/target.hpp>

namespace {

using namespace steinlab;

/// v ~ N(0, sd²), x_k ~ N(0, e^v) (Neal, 2003). A point is v and then the x.
struct Funnel final : Target {
    int size = 10;
    double sd = 3;

    void declare(Options& options) override {
        options.add("dimension", size, "v and the x together").at_least(2).at_most(1e7);
        options.add("sd", sd, "Of v, the log variance of each x").positive().at_most(20);
    }

    Index dimension() const override { return size; }
    Cost cost(Index /*batch*/) const override { return {30 + 0.5 * size}; }

    void evaluate(const Query& query) const override {
        for (Index i = 0; i < query.points.rows; ++i) {
            const double v = query.points(i, 0);
            double* score = query.score.empty() ? nullptr : &query.score(i, 1);
            const LogDensity xs = centred_normals(query.points.row(i).subspan(1), -v, score);
            if (!query.log_density.empty()) query.log_density[i] = xs.value - v * v / (2 * sd * sd);
            if (score != nullptr) query.score(i, 0) = -xs.slope - v / (sd * sd);
        }
    }

    Names names() const override {
        Names names{element_names("x", {size - 1})};
        names.parameters.insert(names.parameters.begin(), "v");
        return names;
    }

    Truth truth() const override {
        Truth truth{std::vector<double>(size), std::vector<double>(size, std::exp(sd * sd / 4))};
        truth.sd[0] = sd;
        truth.draw = [this](Random& random, std::span<double> point) {
            point[0] = sd * random.normal();
            for (double& x : point.subspan(1)) x = std::exp(point[0] / 2) * random.normal();
        };
        truth.plane = {1, 0};
        truth.plane_log_density = [this](double x, double v) {
            return centred_normals(1, x * x, -v).value - v * v / (2 * sd * sd);
        };
        return truth;
    }
};

}  // namespace

STEINLAB_PLUGIN(Funnel, "funnel", "Neal's funnel, whose scale changes by orders of magnitude along v");
