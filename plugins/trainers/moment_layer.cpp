#include "moment_layer.hpp"

#include <steinlab/likelihood.hpp>

namespace steinlab {

GammaBelief GammaBelief::after(double error, double known) const {
    const auto log_z = [&](double more) {
        const double total = known + rate / (shape - 1 + more);
        return normal_log_density(error * error / total, std::log(total) / 2);
    };
    const double middle = log_z(1);
    const double first = std::exp(middle - log_z(0)) * shape / rate;  // the new mean
    const double second = std::exp(log_z(2) - middle) * (shape + 1) / rate;
    const GammaBelief result{first / (second - first), 1 / (second - first)};
    return result.shape > 1 && result.rate > 0 && std::isfinite(result.shape) ? result : *this;
}

MomentLayer::MomentLayer(Index inputs, Index outputs, bool is_rectified, Random random)
    : is_rectified_(is_rectified),
      means_(inputs + 1, outputs),
      variances_(means_),
      factors_(means_.size(), 4),
      linear_(outputs),
      output_(outputs),
      inner_slopes_(outputs),
      input_slopes_(inputs),
      chance_(outputs),
      density_(outputs) {
    for (Index e = 0; e < means_.size(); ++e) {
        means_.data[e] = random.normal() / std::sqrt(means_.rows);
        variances_.data[e] = GammaBelief().variance();
        factors_(e, 0) = 1 / variances_.data[e];
    }
}

const Moments& MomentLayer::forward(const Moments& input) {
    input_ = &input;
    const View<const double> m = means_, v = variances_;
    const Index bias = m.rows - 1;
    const double *x = input.mean.data(), *u = input.variance.data();
    double *mean = linear_.mean.data(), *variance = linear_.variance.data();
    std::copy_n(&m(bias, 0), m.cols, mean);
    std::copy_n(&v(bias, 0), m.cols, variance);
    vector_for(bias, m.cols, [=](Index i, Index j) {
        mean[j] += m(i, j) * x[i];
        variance[j] += v(i, j) * (u[i] + x[i] * x[i]) + m(i, j) * m(i, j) * u[i];
    });
    vector_for(m.cols, [=, root = 1 / std::sqrt(m.rows)](Index j) {
        mean[j] *= root;
        variance[j] *= root * root;
    });
    if (!is_rectified_) return linear_;

    vector_for(m.cols, [=, chance = chance_.data(), density = density_.data(), a = output_.mean.data(),
                        b = output_.variance.data()](Index j) {
        const double sd = std::sqrt(variance[j]);
        const double raw = mean[j] / sd;
        const double z = std::abs(raw) > 20 ? std::copysign(20.0, raw) : raw;  // farther out, erfc is slow
        chance[j] = std::erfc(-z / std::numbers::sqrt2) / 2;
        const double height = std::exp(normal_log_density(z * z, 0.0));
        density[j] = height / sd;
        a[j] = mean[j] * chance[j] + sd * height;
        const double spread = (mean[j] - a[j]) * a[j] + variance[j] * chance[j];
        b[j] = spread > 0 ? spread : 0;
    });
    return output_;
}

const Moments& MomentLayer::update(const Moments& slopes, bool passes_back) {
    const View<double> m = means_, v = variances_;
    double *by_mean = inner_slopes_.mean.data(), *by_variance = inner_slopes_.variance.data();
    const double root = 1 / std::sqrt(m.rows);
    if (is_rectified_) {
        vector_for(m.cols, [=, g = slopes.mean.data(), h = slopes.variance.data(), chance = chance_.data(),
                            density = density_.data(), a = output_.mean.data()](Index j) {
            by_mean[j] = root * (g[j] * chance[j] + h[j] * 2 * a[j] * (1 - chance[j]));
            by_variance[j] = root * root * (g[j] * density[j] / 2 + h[j] * (chance[j] - a[j] * density[j]));
        });
    } else {
        for (Index j = 0; j < m.cols; ++j)
            std::tie(by_mean[j], by_variance[j]) = std::pair(root * slopes.mean[j], root * root * slopes.variance[j]);
    }

    const Index bias = m.rows - 1;
    const double *x = input_->mean.data(), *u = input_->variance.data();
    for (Index i = 0; i < bias && passes_back; ++i) {
        double g = 0;
        double h = 0;
        for (Index j = 0; j < m.cols; ++j) {
            g += by_mean[j] * m(i, j) + by_variance[j] * 2 * v(i, j) * x[i];
            h += by_variance[j] * (v(i, j) + m(i, j) * m(i, j));
        }
        input_slopes_.mean[i] = g;
        input_slopes_.variance[i] = h;
    }
    // A weight whose variance would not stay positive keeps its old moments.
    const auto learn = [=](double& mean, double& variance, Index j, double input, double spread) {
        const double g = by_mean[j] * input + by_variance[j] * 2 * mean * spread;
        const double next = variance - variance * variance * (g * g - 2 * by_variance[j] * (spread + input * input));
        mean += next > 1e-100 ? variance * g : 0;
        variance = next > 1e-100 ? next : variance;
    };
    if (m.cols == 1) vector_for(bias, [=](Index i) { learn(m.data[i], v.data[i], 0, x[i], u[i]); });
    if (m.cols > 1) vector_for(bias, m.cols, [=](Index i, Index j) { learn(m(i, j), v(i, j), j, x[i], u[i]); });
    vector_for(m.cols, [=](Index j) { learn(m(bias, j), v(bias, j), j, 1, 0); });
    return input_slopes_;
}

void MomentLayer::refine_prior(GammaBelief& precision) {
    for (Index e = 0; e < means_.size(); ++e) {
        double& mean = means_.data[e];
        double& variance = variances_.data[e];
        const auto factor = factors_.row(e);
        // The belief without this factor.
        const double v = 1 / (1 / variance - factor[0]);
        const double m = v * (mean / variance - factor[1]);
        const GammaBelief rest{precision.shape - factor[2], precision.rate - factor[3]};
        if (!(v > 0 && v < 1e6 && rest.shape > 1 && rest.rate > 0)) continue;
        const double shrink = rest.variance() / (v + rest.variance());
        mean = m * shrink;
        variance = v * shrink;
        precision = rest.after(m, v);
        std::ranges::copy(std::array{1 / variance - 1 / v, mean / variance - m / v, precision.shape - rest.shape,
                                     precision.rate - rest.rate},
                          factor.begin());
    }
}

void MomentLayer::export_to(std::span<float> parameters, double prior_variance) const {
    const Index inputs = means_.rows - 1;
    const auto count = static_cast<double>(means_.rows);
    float* bias = &parameters[inputs * means_.cols];
    float* log_variances = bias + means_.cols;
    for (Index j = 0; j < means_.cols; ++j) {
        bias[j] = static_cast<float>(means_(inputs, j) / std::sqrt(count));
        for (Index i = 0; i < inputs; ++i) {
            parameters[j * inputs + i] = static_cast<float>(means_(i, j) / std::sqrt(count));
            log_variances[j * inputs + i] = static_cast<float>(std::log(variances_(i, j) / count));
        }
    }
    parameters.back() = static_cast<float>(std::log(prior_variance / count));
}

void MomentLayer::exchange(State& state, const std::string& name) {
    state.field(name + ".means", means_.flat());
    state.field(name + ".variances", variances_.flat());
    state.field(name + ".factors", factors_.flat());
}

}  // namespace steinlab
