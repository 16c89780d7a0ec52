#pragma once

#include "normal.hpp"

#include <steinlab/target.hpp>

namespace steinlab {

/// A target with a centre and a spread, given as `mean` and `covariance`, or as `dimension` alone.
class Elliptical : public Target {
public:
    void declare(Options& options) override {
        options.add("mean", mean_, "The centre, or one value for every coordinate; by default 0");
        options.add("covariance", covariance_, "The spread, as the rows of a symmetric positive definite matrix");
        options.add("sd", sd_, "The spread of independent coordinates, in place of covariance; by default 1")
            .positive();
        options.add("dimension", dimension_, "Needed only if no other option shows it").at_least(1).at_most(1e7);
    }

    void prepare(const Data* /*data*/) override {
        if (!covariance_.empty() && !sd_.empty()) refuse("sd", "cannot be given together with covariance.");
        const auto shown = static_cast<int>(
            mean_.size() > 1 ? mean_.size() : std::max({mean_.size(), sd_.size(), covariance_.size()}));
        if (!dimension_ && shown == 0) refuse("", "needs a dimension, or a mean or covariance that shows it.");
        const int d = dimension_.value_or(shown);
        std::vector<double> mean = per_coordinate("mean", mean_.empty() ? std::vector{0.0} : mean_, d);
        if (covariance_.empty()) {
            normal = Normal(std::move(mean), per_coordinate("sd", sd_.empty() ? std::vector{1.0} : sd_, d));
        } else {
            normal = Normal(std::move(mean), covariance_, *this, "covariance");
        }
    }

    Index dimension() const final { return normal.dimension(); }
    Cost cost(Index /*batch*/) const final { return {2 + normal.nanoseconds(), 16}; }

protected:
    Normal normal;

private:
    std::vector<double> mean_;
    std::vector<std::vector<double>> covariance_;
    std::vector<double> sd_;
    std::optional<int> dimension_;
};

}  // namespace steinlab
