#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct Dirichlet final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::simplex, 1}, {"alpha", Domain::positive, 1}};
    }

    Expression log_density(Values values) const override {
        const auto [y, alpha] = unpack<2>(values);
        const Expression shapes = broadcast(alpha, broadcast_shape(alpha.shape(), {y.shape().back()}));
        return row_sums(weighted(shapes - 1, log(y)) - lgamma(shapes)) + lgamma(row_sums(shapes));
    }
};

}  // namespace

STEINLAB_PLUGIN(Dirichlet, "dirichlet", "A simplex, from a shape for each element");
