#include "elliptical.hpp"

namespace {

using namespace steinlab;

/// log p = −(ν + d)/2 · log(1 + q/ν), with q the squared Mahalanobis distance under the scale matrix.
struct StudentT final : Elliptical {
    double nu = 5;

    void declare(Options& options) override {
        options.add("nu", nu, "Degrees of freedom; covariance and sd give the scale, which the spread exceeds")
            .positive();
        Elliptical::declare(options);
    }

    void evaluate(const Query& query) const override {
        thread_local Matrix<double> scratch, distances;
        const View<double> score = query.score_or(scratch);
        const auto q = distances.resize(1, score.rows).flat();
        normal.evaluate(query.points, score, q);
        const double power = nu + static_cast<double>(dimension());
        vector_for(score.rows, score.cols, [=, nu = nu](Index i, Index k) { score(i, k) *= power / (nu + q[i]); });
        for (std::size_t i = 0; i < query.log_density.size(); ++i)
            query.log_density[i] = student_t_decay(q[i], nu, power - nu);
    }

    Truth truth() const override {
        Truth truth;
        truth.draw = [this](Random& random, std::span<double> point) {
            normal.draw(random, point, std::sqrt(nu / 2 / random.gamma(nu / 2)));
        };
        if (nu <= 2) return truth;  // no variance
        truth.mean = normal.mean();
        for (const double scale : normal.sd()) truth.sd.push_back(scale * std::sqrt(nu / (nu - 2)));
        return truth;
    }
};

}  // namespace

STEINLAB_PLUGIN(StudentT, "student_t", "Multivariate Student t, with heavy tails");
