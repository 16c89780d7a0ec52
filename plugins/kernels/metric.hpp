#pragma once

#include <steinlab/state.hpp>

namespace steinlab {

/// A change of coordinates x = centre + L z that gives some points and their scores one covariance. For a normal
/// target L Lᵀ is then the target's covariance, wherever the points are (docs/methods.md).
///
/// The maps take a vector in each row, may be called from several threads, and must not work in place.
class Metric {
public:
    /// Between the two extremes, `low_rank` is dense in the widest and the narrowest few directions.
    enum class Form { diagonal, low_rank, dense };

    Metric() = default;
    /// The identity.
    explicit Metric(Index dimension) : centre_(dimension), scales_(dimension, 1) {}

    /// Points that lie in a plane get the diagonal form.
    void fit(View<const double> points, View<const double> scores, Form form);

    /// L z
    void push(View<const double> z, View<double> moves) const;
    /// Lᵀ s
    void pull(View<const double> scores, View<double> g) const;
    /// L⁻¹ v
    void unpush(View<const double> moves, View<double> z) const;
    /// L⁻ᵀ g
    void unpull(View<const double> g, View<double> scores) const;
    /// L⁻¹ (x − centre)
    void whiten(View<const double> points, View<double> z) const;

    const std::vector<double>& centre() const { return centre_; }
    bool is_diagonal() const { return root_.rows == 0; }
    /// The least over the coordinates of sd(x) sd(s), which is at least 1 for draws from the target.
    double least_spread() const { return least_spread_; }
    /// For one map of one vector, roughly.
    double nanoseconds() const;

    void exchange(State& state, const std::string& name);

private:
    bool fit_dense(View<const double> x, View<const double> s);
    void rotate(View<const double> matrix, bool transpose, View<const double> rows, View<double> result) const;

    // L = D (I + Qᵀ (R − I) Q), with the scales D, the orthonormal rows Q (all of space if there are none) and root R.
    std::vector<double> centre_, scales_;
    Matrix<double> basis_, root_, inverse_;
    double least_spread_ = 0;
};

}  // namespace steinlab
