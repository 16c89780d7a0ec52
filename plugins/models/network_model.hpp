#pragma once

#include <steinlab/model.hpp>

namespace steinlab {

/// What the models with a network share; they differ in where its layers come from.
///
/// For a sampler, the weights are N(0, 1/λ), with Gamma priors on λ and on a gaussian likelihood's noise precision τ
/// (Liu and Wang, 2016). A point is the parameters of role `weight`, log τ if there is one, and log λ.
class NetworkModel : public Model {
public:
    void declare(Options& options) override;
    std::optional<Demand> demand() const final;
    const Architecture* architecture(const Data& data) final;
    void build() final;

    Index dimension() const final { return size_ + (has_noise() ? 2 : 1); }
    bool is_identified() const final { return false; }
    Precisions precisions() const final { return {dimension() - 1, has_noise() ? std::optional(size_) : std::nullopt}; }
    Cost cost(Index batch) const final { return {500 + 0.04 * static_cast<double>(batch * work_)}; }
    void evaluate(const Query& query) const final;
    Names names() const final;
    void constrain(std::span<const double> point, std::span<double> values) const final;
    void unconstrain(std::span<const double> parameters, std::span<double> point) const final;
    void start(Random& random, std::span<double> point) const final;
    bool draw_prior(Random& random, std::span<double> point) const final;
    std::optional<Predictions> predict(View<const double> particles, const Data& source, std::span<const Index> rows,
                                       Detail detail) const final;

protected:
    /// Gives the layers for examples of this shape, and any trained values.
    virtual Architecture describe(const Shape& input) = 0;

    /// Set in `open`, if the network was made for certain inputs.
    std::optional<Layout> expected_inputs;
    /// Empty unless the recipe or the network's file says.
    std::string likelihood_name;

private:
    struct Work;

    bool has_noise() const { return architecture_.likelihood == Likelihood::gaussian; }
    void load_weights();
    Work& load_rows(const Data& source, std::span<const Index> rows) const;
    View<const float> forward(std::span<const double> point, Work& work) const;
    void write_prior(const Query& query, Index i) const;
    void add_likelihood(const Query& query, Index i, double weight, Work& work) const;

    std::filesystem::path weights_file_;
    GammaPrior prior_{1, 0.1};

    Architecture architecture_;
    Network network_;
    /// All of the network's weights as they start, and the parts of them that a point holds and does not.
    std::vector<float> base_;
    std::vector<Network::Range> sampled_, fixed_;
    Index size_ = 0;
    Index work_ = 0;  // multiplications for one example, roughly
};

}  // namespace steinlab
