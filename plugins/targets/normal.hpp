#pragma once

#include <steinlab/likelihood.hpp>
#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

namespace steinlab {

/// A multivariate normal, for the targets that are made of them.
class Normal {
public:
    Normal() = default;
    /// Independent coordinates.
    Normal(std::vector<double> mean, const std::vector<double>& sd);
    /// A covariance that does not fit the mean or is not symmetric positive definite is refused as `owner`'s
    /// `option`; `which` then says which matrix of several is meant.
    Normal(std::vector<double> mean, const std::vector<std::vector<double>>& covariance, const Plugin& owner,
           std::string_view option, std::string_view which = "");

    /// Writes the score, and the squared Mahalanobis distance unless `distances` is empty.
    void evaluate(View<const double> points, View<double> score, std::span<double> distances) const;
    /// Writes the inverse of the covariance.
    void precision(View<double> matrix) const;
    double log_density(double distance) const {
        return normal_log_density(distance, log_scale_, static_cast<double>(dimension()));
    }
    /// Writes mean + stretch · (a draw − mean).
    void draw(Random& random, std::span<double> point, double stretch = 1) const;

    Index dimension() const { return std::ssize(mean_); }
    const std::vector<double>& mean() const { return mean_; }
    const std::vector<double>& sd() const { return sd_; }
    /// For one point, roughly.
    double nanoseconds() const {
        return 0.3 * static_cast<double>(dimension()) + 0.03 * static_cast<double>(precision_.size());
    }

private:
    std::vector<double> mean_;
    std::vector<double> sd_;
    /// A single row if the coordinates are independent.
    Matrix<double> precision_;
    /// The Cholesky factor of the covariance; empty if the coordinates are independent.
    Matrix<double> root_;
    double log_scale_ = 0;
};

}  // namespace steinlab
