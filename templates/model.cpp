#include <steinlab/model.hpp>

namespace {

using namespace steinlab;

/// On the scaled data: y ~ N(β·x, noise²), β ~ N(0, 1). Override `predict` to get test scores.
struct Mine final : Model {
    double noise = 0.5;

    void declare(Options& options) override {
        options.add("noise", noise, "Its sd, on the scaled response").positive();
    }

    std::optional<Demand> demand() const override { return Demand{Demand::Response::number}; }
    void build() override {}
    Index dimension() const override { return element_count(data().layout.shape); }

    void evaluate(const Query& query) const override {
        thread_local Matrix<double> scratch, x;
        thread_local std::vector<float> y;
        const View<double> score = query.score_or(scratch);
        for (Index i = 0; i < score.rows; ++i) {
            const double prior = centred_normals(query.points.row(i), 0, &score(i, 0)).value;
            if (!query.log_density.empty()) query.log_density[i] = prior;
        }
        for_each_chunk(query, 128, [&](std::span<const Index> rows, double weight) {
            data().gather(rows, x.resize(std::ssize(rows), score.cols));
            data().gather_responses(rows, y);
            for (Index i = 0; i < score.rows; ++i) {
                for (Index r = 0; r < x.rows; ++r) {
                    double error = y[r];
                    for (Index k = 0; k < x.cols; ++k) error -= x(r, k) * query.points(i, k);
                    const double pull = weight * error / (noise * noise);
                    for (Index k = 0; k < x.cols; ++k) score(i, k) += pull * x(r, k);
                    if (!query.log_density.empty()) query.log_density[i] -= pull * error / 2;
                }
            }
        });
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "A linear regression with known noise");
