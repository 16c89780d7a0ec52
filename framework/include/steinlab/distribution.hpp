#pragma once

#include <steinlab/expression.hpp>
#include <steinlab/likelihood.hpp>
#include <steinlab/plugin.hpp>
#include <steinlab/random.hpp>

namespace steinlab {

/// The values that an outcome or an argument may take.
enum class Domain { real, positive, non_negative, probability, count, binary, category, simplex, covariance };

/// A condition: for each element, or for each vector of a simplex, or one for a covariance.
STEINLAB_API Expression lies_in(Domain domain, Operand value);
/// The end of `sigma must be ...`.
STEINLAB_API const char* wording(Domain domain);

inline bool is_discrete(Domain domain) {
    return domain == Domain::count || domain == Domain::binary || domain == Domain::category;
}

struct Argument {
    const char* name;
    Domain domain = Domain::real;
    /// 1 for a vector and 2 for a matrix. Any axes before those broadcast.
    Index rank = 0;
};

/// What may follow `~` in a formula. It writes its log density as an expression, and the formula differentiates it,
/// checks the domains and takes out what depends on the data alone. Every function may be called from several threads.
class STEINLAB_API Distribution : public Plugin {
public:
    static constexpr const char* kind = "distribution";
    using Values = std::span<const Expression>;

    /// The outcome, then the arguments.
    virtual std::vector<Argument> signature() const = 0;

    /// For each outcome, with its normalising constant. `values` follow the signature.
    virtual Expression log_density(Values values) const = 0;

    /// A condition for the outcomes that are possible, where that depends on the arguments.
    virtual Expression support(Values /*values*/) const { return 1; }

    // For predictions of a number. Without a mean they give the median, and without draws no intervals.
    virtual Expression mean(Values /*values*/) const { return NAN; }
    virtual double draw(Random& /*random*/, std::span<const double> /*arguments*/) const { return NAN; }

    /// Fills each row of `values` from that row of `arguments`. An override can be faster.
    virtual void draw_many(Random& random, View<const double> arguments, View<double> values) const {
        for (Index i = 0; i < values.rows; ++i) {
            for (double& value : values.row(i)) value = draw(random, arguments.row(i));
        }
    }
};

/// For `const auto [y, mu, sigma] = unpack<3>(values)`.
template <std::size_t Count, class T>
std::array<T, Count> unpack(std::span<const T> values) {
    if (values.size() != Count) throw std::invalid_argument("unpack: the count differs from the signature's.");
    std::array<T, Count> items;
    std::ranges::copy(values, items.begin());
    return items;
}

}  // namespace steinlab
