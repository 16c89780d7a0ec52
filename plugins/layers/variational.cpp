// The parameters of a variational layer: their start, their compression loss and their information.
#include "variational.hpp"

#include <steinlab/simd.hpp>

namespace steinlab {
namespace {

double sum_of_squares(std::span<const float> values, double centre = 0) {
    return vector_sum(std::ssize(values), [=](Index i) { return (values[i] - centre) * (values[i] - centre); });
}

double unbiased_variance(std::span<const float> values) {
    const auto count = static_cast<double>(values.size());
    const double mean = vector_sum(std::ssize(values), [=](Index i) { return double{values[i]}; }) / count;
    return count > 1 ? sum_of_squares(values, mean) / (count - 1) : mean * mean;
}

}  // namespace

void Variational::declare(Options& options) {
    plain_->declare(options);
    options.add("variance", variance_, "One variance for each filter, or for each weight").one_of({"filter", "weight"});
    options.add("noise", noise_, "Without it the layer gives its mean");
    options.add("clamp", clamp_, "The largest log variance that takes effect").at_most(80);
    options.add("input_floor", input_floor_, "Added to the squared inputs").at_least(0);
    options.add("start_factor", start_factor_, "The first variance, over the variance among a filter's weights")
        .positive();
}

Shape Variational::connect(std::span<const Shape> shapes) {
    plain_->origin = origin;
    Shape output = plain_->connect(shapes);
    per_weight_ = variance_ == "weight";
    weight_count_ = element_count(plain_->weight_shape);
    plain_size_ = weight_count_ + (plain_->bias ? plain_->count : 0);
    return output;
}

std::vector<Parameter> Variational::parameters() const {
    std::vector<Parameter> all = plain_->parameters();
    all.push_back(
        {"log_variance", per_weight_ ? plain_->weight_shape : Shape{plain_->count}, Parameter::Role::variance});
    all.push_back({"log_prior_variance", {}, Parameter::Role::variance});
    return all;
}

void Variational::initialize_variances(std::span<float> weights) const {
    const Index fan_in = plain_->fan_in();
    const Index each = variance_count() / plain_->count;
    // A filter of one weight has no variance of its own, and takes the layer's.
    const double of_layer = fan_in == 1 ? unbiased_variance(weights.first(weight_count_)) : 0;
    for (Index f = 0; f < plain_->count; ++f) {
        const double spread = fan_in == 1 ? of_layer : unbiased_variance(weights.subspan(f * fan_in, fan_in));
        std::fill_n(&weights[plain_size_ + f * each], each,
                    static_cast<float>(std::log(start_factor_ * spread + 1e-8)));
    }
    weights.back() = static_cast<float>(
        std::log(sum_of_squares(weights.first(weight_count_)) / static_cast<double>(weight_count_) + 1e-8));
}

Index Variational::packed_size() const {
    return (per_weight_ ? 2 : 1) * plain_->packed_size() + variance_count() + plain_->count + 1;
}

template <class T>
Variational::Packed<T> Variational::parts_of(std::span<T> packed) const {
    const Index size = plain_->packed_size();
    const Index second = per_weight_ ? size : 0;
    return {packed.first(size), packed.subspan(size, second),
            packed.subspan(size + second, variance_count() + plain_->count), packed.back()};
}
template Variational::Packed<const float> Variational::parts_of(std::span<const float>) const;

void Variational::pack(std::span<const float> weights, std::span<float> packed, Wanted changed) const {
    const Packed<float> parts = parts_of(packed);
    plain_->pack(weights.first(plain_size_), parts.plain, changed);
    if (changed == Wanted::all) parts.squares = static_cast<float>(sum_of_squares(weights.first(weight_count_)));

    const float* logs = &weights[plain_size_];
    float* variances = parts.variances.data();
    const auto top = static_cast<float>(clamp_);
    vector_for(variance_count(), [=](Index i) { variances[i] = std::exp(logs[i] > top ? top : logs[i]); });
    for (Index f = 0; f < plain_->count; ++f)
        variances[variance_count() + f] = per_weight_ ? 0 : std::sqrt(variances[f]);
    if (per_weight_) plain_->pack(parts.variances.first(plain_size_), parts.plain_variances, Wanted::all);
}

/// (‖w‖² + Σ σ²)/λ² + k log λ² − Σ log σ² − k, with sums over the k weights.
double Variational::compression(std::span<const float> weights, std::span<const float> packed, float factor,
                                std::span<float> gradient, Wanted wanted) const {
    const Packed<const float> parts = parts_of(packed);
    const float* logs = &weights[plain_size_];
    const float* variances = parts.variances.data();
    const auto top = static_cast<float>(clamp_);
    const auto k = static_cast<double>(weight_count_);
    const double sharing = k / static_cast<double>(variance_count());
    const double precision = std::exp(-double{weights.back()});
    const double energy =
        precision *
        (parts.squares + sharing * vector_sum(variance_count(), [=](Index i) { return double{variances[i]}; }));
    const double entropy =
        sharing * vector_sum(variance_count(), [=](Index i) { return double{logs[i] > top ? top : logs[i]}; });

    if (wanted != Wanted::nothing) {
        float* slopes = &gradient[plain_size_];
        const auto each = static_cast<float>(factor * sharing);
        const auto inverse = static_cast<float>(precision);
        vector_for(variance_count(),
                   [=](Index i) { slopes[i] += logs[i] > top ? 0 : each * (variances[i] * inverse - 1); });
        gradient.back() += static_cast<float>(factor * (k - energy));
    }
    if (wanted == Wanted::all) {
        const auto pull = static_cast<float>(2 * factor * precision);
        vector_for(weight_count_, [=](Index i) { gradient[i] += pull * weights[i]; });
    }
    return energy + k * weights.back() - entropy - k;
}

Information Variational::information(std::span<const float> weights) const {
    const Index fan_in = plain_->fan_in();
    const Index each = variance_count() / plain_->count;
    Information held{{}, std::exp(-double{weights.back()}), {}};
    for (Index f = 0; f < plain_->count; ++f) {
        double precision = 0;
        double spread = 0;  // the mean of σ²/λ² − log(σ²/λ²) − 1
        for (const double log_variance : weights.subspan(plain_size_ + f * each, each)) {
            const double log_ratio = std::min(log_variance, clamp_) - weights.back();
            precision += std::exp(-log_variance) / static_cast<double>(each);
            spread += (std::expm1(log_ratio) - log_ratio) / static_cast<double>(each);
        }
        held.precision.push_back(precision);
        held.nats.push_back(
            (held.scale * sum_of_squares(weights.subspan(f * fan_in, fan_in)) + static_cast<double>(fan_in) * spread) /
            2);
    }
    return held;
}

}  // namespace steinlab
