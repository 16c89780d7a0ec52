// What the plain, log and logit forms of the discrete distributions share.
#pragma once

#include <steinlab/distribution.hpp>

#include <numeric>

namespace steinlab {

inline Expression binomial_log_mass(Operand y, Operand trials, Operand log_success, Operand log_failure) {
    return weighted(y, log_success) + weighted(trials - y, log_failure) + log_choose(trials, y);
}

inline Expression poisson_log_mass(Operand y, Operand log_rate, Operand rate) {
    return weighted(y, log_rate) - rate - lgamma(y + 1);
}

/// `by_class` with 0 in all places but that of class `y`.
inline Expression chosen(Operand y, Operand by_class) {
    std::vector<double> classes(by_class.shape().back());
    std::iota(classes.begin(), classes.end(), 1.0);
    return weighted(equal(by_row(y), Expression({std::ssize(classes)}, classes)), by_class);
}

}  // namespace steinlab
