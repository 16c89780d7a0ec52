#pragma once

#include "filters.hpp"

namespace steinlab {

/// A linear or convolution layer whose weights are N(w, σ²), under the prior N(0, λ²). The noise is drawn on the
/// outputs (Kingma, Salimans and Welling, 2015); docs/methods.md has the formulas.
///
/// Its parameters are the plain layer's, then `log_variance` and `log_prior_variance`.
class Variational : public Layer {
public:
    explicit Variational(std::unique_ptr<Filters> plain) : plain_(std::move(plain)) {}

    void declare(Options& options) final;
    const char* filters_option() const final { return plain_->filters_option(); }
    Shape connect(std::span<const Shape> shapes) final;
    std::vector<Parameter> parameters() const final;
    void initialize(Random& random, std::span<float> weights) const final { plain_->initialize(random, weights); }
    void initialize_variances(std::span<float> weights) const final;

    Index packed_size() const final;
    void pack(std::span<const float> weights, std::span<float> packed, Wanted changed) const final;
    Index saved_size() const final;
    void forward(const Pass& pass) const final;
    void backward(const Pass& pass, const Gradients& gradients) const final;

    double compression(std::span<const float> weights, std::span<const float> packed, float factor,
                       std::span<float> gradient, Wanted wanted) const final;
    Information information(std::span<const float> weights) const final;

private:
    /// The parts of the packed weights.
    template <class T>
    struct Packed {
        std::span<T> plain;
        /// With a variance for each weight: `variances`, packed as the plain layer's weights.
        std::span<T> plain_variances;
        /// σ², followed by zeros in the place of a bias if there is one for each weight, and otherwise by σ.
        std::span<T> variances;
        /// ‖w‖²
        T& squares;
    };
    template <class T>
    Packed<T> parts_of(std::span<T> packed) const;

    Index variance_count() const { return per_weight_ ? weight_count_ : plain_->count; }
    bool is_noisy(const Pass& pass) const { return noise_ && pass.noise != nullptr; }
    Pass mean_pass(const Pass& pass) const;
    Pass variance_pass(const Pass& pass, const View<const float>& squares, View<float> output) const;
    View<const float> squared_input(const Pass& pass) const;

    void perturb_by_filter(const Pass& pass) const;
    void perturb_by_weight(const Pass& pass) const;
    /// These add to the input's gradient, and write the gradient by log σ² to `slopes`.
    void back_by_filter(const Pass& pass, const Gradients& gradients, float* slopes) const;
    void back_by_weight(const Pass& pass, const Gradients& gradients, float* slopes) const;

    std::unique_ptr<Filters> plain_;
    std::string variance_ = "filter";
    bool noise_ = true;
    double clamp_ = -3;
    double input_floor_ = 1e-5;
    double start_factor_ = 0.005;

    bool per_weight_ = false;
    Index weight_count_ = 0;  // without the bias
    Index plain_size_ = 0;    // with it
};

template <class Plain>
struct VariationalOf final : Variational {
    VariationalOf() : Variational(std::make_unique<Plain>()) {}
};

}  // namespace steinlab
