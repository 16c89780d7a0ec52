#include <steinlab/distribution.hpp>

namespace {

using namespace steinlab;

struct MultiNormal final : Distribution {
    std::vector<Argument> signature() const override {
        return {{"y", Domain::real, 1}, {"mu", Domain::real, 1}, {"Sigma", Domain::covariance, 2}};
    }

    Expression log_density(Values values) const override {
        const auto [y, mu, sigma] = unpack<3>(values);
        const Expression root = cholesky(sigma);
        const Expression offsets = y - mu;
        const Expression whitened =
            offsets.rank() == 1 ? solve_lower(root, offsets) : transpose(solve_lower(root, transpose(offsets)));
        return normal_log_density(row_sums(square(whitened)), sum(log(diagonal(root))),
                                  static_cast<double>(root.shape()[0]));
    }
};

}  // namespace

STEINLAB_PLUGIN(MultiNormal, "multi_normal", "A vector, from its mean and covariance matrix");
