#include <steinlab/distribution.hpp>

namespace steinlab {

Expression lies_in(Domain domain, Operand value) {
    constexpr double tolerance = 1e-8;
    const Expression& x = value;
    // A value that depends on a parameter and is not finite spoils the density by itself.
    const Expression finite = x.is_constant() ? abs(x) < HUGE_VAL : 1;
    switch (domain) {
        case Domain::real:
            return finite;
        case Domain::positive:
            return finite * (x > 0);
        case Domain::non_negative:
            return finite * (x >= 0);
        case Domain::probability:
            return (x >= 0) * (x <= 1);
        case Domain::count:
            return finite * (x >= 0) * equal(x, floor(x));
        case Domain::binary:
            return equal(x, 0) + equal(x, 1);
        case Domain::category:
            return finite * (x >= 1) * equal(x, floor(x));
        case Domain::simplex:
            return (row_maxima(-x) <= 0) * (abs(row_sums(x) - 1) <= tolerance);
        case Domain::covariance: {
            const Expression scales = sqrt(diagonal(x));
            const Expression is_symmetric = max(abs(x - transpose(x)) / (scales * by_row(scales))) <= tolerance;
            return is_symmetric * (x.is_constant() ? sum(diagonal(cholesky(x))) > 0 : 1);
        }
    }
    return 1;
}

const char* wording(Domain domain) {
    switch (domain) {
        case Domain::real:
            return "finite";
        case Domain::positive:
            return "positive";
        case Domain::non_negative:
            return "at least 0";
        case Domain::probability:
            return "from 0 to 1";
        case Domain::count:
            return "a whole number, at least 0";
        case Domain::binary:
            return "0 or 1";
        case Domain::category:
            return "a whole number, at least 1";
        case Domain::simplex:
            return "a simplex: no element below 0, and a sum of 1";
        case Domain::covariance:
            return "symmetric and positive definite";
    }
    return "";
}

}  // namespace steinlab
