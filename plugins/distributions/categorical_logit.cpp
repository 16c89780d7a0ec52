#include "counts.hpp"

namespace {

using namespace steinlab;

struct CategoricalLogit final : Distribution {
    std::vector<Argument> signature() const override { return {{"y", Domain::category}, {"beta", Domain::real, 1}}; }

    Expression log_density(Values values) const override {
        const auto [y, beta] = unpack<2>(values);
        return row_sums(chosen(y, beta)) - log_sum_exp(beta);
    }

    Expression support(Values values) const override {
        const auto [y, beta] = unpack<2>(values);
        return y <= static_cast<double>(beta.shape().back());
    }
};

}  // namespace

STEINLAB_PLUGIN(CategoricalLogit, "categorical_logit", "A class from 1 to K, from K logits");
