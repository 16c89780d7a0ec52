#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct BernoulliLogit final : Distribution {
    std::vector<Argument> signature() const override { return {{"y", Domain::binary}, {"alpha"}}; }

    Expression log_density(Values values) const override {
        const auto [y, alpha] = unpack<2>(values);
        return bernoulli_logit(y, alpha);
    }

    Expression mean(Values values) const override { return sigmoid(values[1]); }

    double draw(Random& random, std::span<const double> arguments) const override {
        return random.binomial(1, sigmoid(arguments[0]));
    }
};

}  // namespace

STEINLAB_PLUGIN(BernoulliLogit, "bernoulli_logit", "0 or 1, from the log odds of 1");
