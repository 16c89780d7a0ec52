// The log densities that models, targets and distributions share. The templates also take an Expression.
#pragma once

#include <steinlab/simd.hpp>

#include <concepts>
#include <numbers>
#include <string_view>

namespace steinlab {

enum class Likelihood { gaussian, bernoulli, categorical };

inline const char* name_of(Likelihood likelihood) {
    return likelihood == Likelihood::gaussian    ? "gaussian"
           : likelihood == Likelihood::bernoulli ? "bernoulli"
                                                 : "categorical";
}

inline Likelihood likelihood_named(std::string_view name) {
    return name == "gaussian"    ? Likelihood::gaussian
           : name == "bernoulli" ? Likelihood::bernoulli
                                 : Likelihood::categorical;
}

inline constexpr double log_two_pi = 1.8378770664093454836;

template <std::floating_point T>
T sigmoid(T x) {
    const T small = decay_exp(-std::abs(x));
    return (x < 0 ? small : 1) / (1 + small);
}

/// log(1 + eˣ)
template <std::floating_point T>
T log1p_exp(T x) {
    return (x < 0 ? 0 : x) + std::log1p(decay_exp(-std::abs(x)));
}

/// log P(y) for y in {0, 1} when P(1) = sigmoid(margin). Its derivative by the margin is y − sigmoid(margin).
template <class T>
T bernoulli_logit(T y, T margin) {
    return -log1p_exp((1 - 2 * y) * margin);
}

/// A normal in `count` dimensions, from the squared Mahalanobis distance and half the log determinant.
template <class T>
T normal_log_density(T distance, T log_scale, double count = 1) {
    return -0.5 * distance - (log_scale + count * log_two_pi / 2);
}

/// The part of a Student t's log density in `count` dimensions that depends on the squared distance.
template <class T>
T student_t_decay(T distance, T nu, double count = 1) {
    using std::log1p;
    return -0.5 * (nu + count) * log1p(distance / nu);
}

/// The log density of log y, up to a constant, when y is Gamma(shape, rate).
template <class T>
T log_gamma_kernel(T log_y, T y, T shape, T rate) {
    return shape * log_y - rate * y;
}

/// Replaces logits by probabilities and returns the log of the normaliser.
template <class T>
T softmax(std::span<T> logits) {
    const T top = *std::ranges::max_element(logits);
    T sum = 0;
    for (T& logit : logits) sum += logit = std::exp(logit - top);
    for (T& logit : logits) logit /= sum;
    return top + std::log(sum);
}

/// The log-likelihood of a network's `outputs` (a row for each of `responses`); for a gaussian one, −½ Σ error².
/// `gradient` gets the derivative by the outputs, times `weight`.
STEINLAB_API double fit(Likelihood likelihood, View<const float> outputs, std::span<const float> responses,
                        float weight, View<float> gradient);

struct LogDensity {
    double value;
    double slope;
};

/// `count` values from N(0, 1/precision) whose squares add up to `squares`. The slope is by the log precision.
inline LogDensity centred_normals(double count, double squares, double log_precision) {
    const double distance = std::exp(log_precision) * squares;
    return {normal_log_density(distance, -count * log_precision / 2, count), (count - distance) / 2};
}

/// The same for the values themselves. Unless `score` is null, it gets the gradient by them.
inline LogDensity centred_normals(std::span<const double> values, double log_precision, double* score) {
    const double precision = std::exp(log_precision);
    if (score != nullptr) vector_for(std::ssize(values), [=](Index k) { score[k] = -precision * values[k]; });
    const double squares = vector_sum(std::ssize(values), [=](Index k) { return values[k] * values[k]; });
    return centred_normals(static_cast<double>(values.size()), squares, log_precision);
}

/// A Gamma prior on a precision that is sampled on the log scale.
struct GammaPrior {
    double shape;
    double rate;

    /// Up to a constant, and with the Jacobian of the log.
    LogDensity at(double log_value) const {
        const double value = std::exp(log_value);
        return {log_gamma_kernel(log_value, value, shape, rate), shape - rate * value};
    }
};

}  // namespace steinlab
