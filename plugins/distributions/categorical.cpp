#include "counts.hpp"

namespace {

using namespace steinlab;

struct Categorical final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::category}, {"theta", Domain::simplex, 1}};
    }

    Expression log_density(Values values) const override {
        const auto [y, theta] = unpack<2>(values);
        return log(row_sums(chosen(y, theta)));
    }

    Expression support(Values values) const override {
        const auto [y, theta] = unpack<2>(values);
        return y <= static_cast<double>(theta.shape().back());
    }
};

}  // namespace

STEINLAB_PLUGIN(Categorical, "categorical", "A class from 1 to K, from the K chances");
