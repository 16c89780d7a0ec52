// The elementwise functions, each with its derivative.
#include "operation.hpp"

#include <steinlab/likelihood.hpp>

namespace steinlab {
namespace {

using Two = std::array<Expression, 2>;
constexpr std::make_index_sequence<1> unary;
constexpr std::make_index_sequence<2> binary;

constexpr Function adding = make_function([](double a, double b) { return a + b; },
                                          [](Operand, Operand, Operand) {
                                              return Two{1, 1};
                                          },
                                          binary);
constexpr Function subtracting = make_function([](double a, double b) { return a - b; },
                                               [](Operand, Operand, Operand) {
                                                   return Two{1, -1};
                                               },
                                               binary);
constexpr Function multiplying = make_function([](double a, double b) { return a * b; },
                                               [](Operand a, Operand b, Operand) {
                                                   return Two{b, a};
                                               },
                                               binary);
constexpr Function dividing = make_function([](double a, double b) { return a / b; },
                                            [](Operand, Operand b, Operand y) {
                                                return Two{1 / b, -y / b};
                                            },
                                            binary);
constexpr Function weighting = make_function([](double w, double x) { return w * (w == 0 ? 0 : x); },
                                             [](Operand w, Operand x, Operand) {
                                                 return Two{x, w};
                                             },
                                             binary);
constexpr Function negating = make_function([](double x) { return -x; }, [](Operand, Operand) { return -1; }, unary);
constexpr Function squaring =
    make_function([](double x) { return x * x; }, [](Operand x, Operand) { return 2 * x; }, unary);
constexpr Function exponential =
    make_function([](double x) { return std::exp(x); }, [](Operand, Operand y) { return y; }, unary);
constexpr Function logistic =
    make_function([](double x) { return sigmoid(x); }, [](Operand x, Operand y) { return y * sigmoid(-x); }, unary);

constexpr auto level = [](const auto&... /*operands*/) { return 0; };

bool is(Operand x, double value) {
    return x.rank() == 0 && x.is_constant() && x.values()[0] == value;
}

/// The x of f(x).
std::optional<Expression> inside(const Function& function, Operand result) {
    if (result.operation()->function != &function) return std::nullopt;
    return Expression(result.operation()->operands[0], result.shape());
}

// Stirling's series is exact to rounding from `shift` on, and Γ(x + 1) = x Γ(x) gets there. Unlike the C library's
// lgamma, this runs on vectors.
constexpr int shift = 10;

/// log Γ(x) − (x − ½) log x + x − ½ log 2π
double stirling_rest(double x) {
    const double u = 1 / x;
    const double v = u * u;
    return u * (1. / 12 - v * (1. / 360 - v * (1. / 1260 - v * (1. / 1680 - v * (1. / 1188 - v * 691. / 360360)))));
}

/// The log of Γ(x + shift) / Γ(x) / (x + shift)^shift, in a form that cannot overflow.
double log_steps(double x) {
    const double unit = 1 / (x + shift);
    double steps = 1;
#pragma GCC unroll 10
    for (int k = 0; k < shift; ++k) steps *= (x + k) * unit;
    return std::log(x < 0 ? -1 : steps);
}

double digamma(double x) {
    double steps = 0;
#pragma GCC unroll 10
    for (int k = 0; k < shift; ++k) steps += 1 / (x + k);
    const double u = 1 / (x + shift);
    const double v = u * u;
    return -std::log(u) - u / 2 - steps -
           v * (1. / 12 - v * (1. / 120 - v * (1. / 252 - v * (1. / 240 - v * (1. / 132 - v * 691. / 32760)))));
}

/// Only first derivatives are ever taken, so this has none of its own.
Expression digamma(Operand x) {
    return elementwise([](double v) { return digamma(v); }, [](Operand, Operand) { return NAN; }, x);
}

}  // namespace

const Arithmetic arithmetic{&adding, &subtracting, &multiplying, &dividing, &negating, &weighting, &squaring};

Expression apply(const Function& function, std::vector<Expression> operands) {
    Shape shape;
    for (const Expression& operand : operands) shape = broadcast_shape(shape, operand.shape());
    Operation operation(Code::map, checked_size(shape));
    operation.function = &function;
    for (Expression& operand : operands) {
        if (operand.size() > 1) operand = broadcast(operand, shape);
    }
    return record(std::move(operation), operands, shape);
}

Expression operator+(Operand a, Operand b) {
    if (is(a, 0) || is(b, 0)) return is(a, 0) ? b : a;
    if (const auto x = inside(negating, b)) return a - *x;
    return apply(adding, {a, b});
}

Expression operator-(Operand a, Operand b) {
    return is(b, 0) ? a : apply(subtracting, {a, b});
}

Expression operator-(Operand x) {
    const auto twice = inside(negating, x);
    return twice ? *twice : apply(negating, {x});
}

Expression operator*(Operand a, Operand b) {
    if (is(a, 1) || is(b, 1)) return is(a, 1) ? b : a;
    if (is(a, -1) || is(b, -1)) return is(a, -1) ? -b : -a;
    return apply(multiplying, {a, b});
}

Expression operator/(Operand a, Operand b) {
    if (is(b, 1)) return a;
    // Dividing is slow, so it is done where it is needed less often. Data keep their exact quotients.
    const bool is_shared = !a.is_constant() && (b.is_constant() || b.size() < a.size());
    return is_shared ? a * apply(dividing, {1, b}) : apply(dividing, {a, b});
}

Expression weighted(Operand weight, Operand x) {
    if (is(weight, 0)) return broadcast(0, x.shape());
    if (is(x, 1) || is(x, -1) || is(weight, 1) || is(weight, -1)) return weight * x;
    return apply(weighting, {weight, x});
}

Expression operator<(Operand a, Operand b) {
    return elementwise([](double x, double y) { return x < y ? 1.0 : 0.0; }, level, a, b);
}

Expression operator<=(Operand a, Operand b) {
    return elementwise([](double x, double y) { return x <= y ? 1.0 : 0.0; }, level, a, b);
}

Expression operator>(Operand a, Operand b) {
    return b < a;
}

Expression operator>=(Operand a, Operand b) {
    return b <= a;
}

Expression equal(Operand a, Operand b) {
    return elementwise([](double x, double y) { return x == y ? 1.0 : 0.0; }, level, a, b);
}

Expression where(Operand condition, Operand then, Operand otherwise) {
    return elementwise([](double c, double a, double b) { return c != 0 ? a : b; },
                       [](Operand c, Operand, Operand, Operand) {
                           return std::array<Expression, 3>{0, 1 - equal(c, 0), equal(c, 0)};
                       },
                       condition, then, otherwise);
}

Expression abs(Operand x) {
    return elementwise([](double v) { return std::abs(v); }, [](Operand v, Operand) { return (v > 0) - (v < 0); }, x);
}

Expression floor(Operand x) {
    return elementwise([](double v) { return std::floor(v); }, level, x);
}

Expression square(Operand x) {
    return apply(squaring, {x});
}

Expression sqrt(Operand x) {
    return elementwise([](double v) { return std::sqrt(v); }, [](Operand, Operand y) { return 0.5 / y; }, x);
}

Expression pow(Operand base, Operand power) {
    if (is(power, 1)) return base;
    if (is(power, 2)) return square(base);
    if (is(power, 3)) return base * square(base);
    return elementwise([](double x, double p) { return std::pow(x, p); },
                       [](Operand x, Operand p, Operand y) {
                           return Two{weighted(p, pow(x, p - 1)), weighted(y, log(x))};
                       },
                       base, power);
}

Expression exp(Operand x) {
    return apply(exponential, {x});
}

Expression expm1(Operand x) {
    return elementwise([](double v) { return std::expm1(v); }, [](Operand v, Operand) { return exp(v); }, x);
}

Expression log(Operand x) {
    if (const auto power = inside(exponential, x)) return *power;
    if (const auto margin = inside(logistic, x)) return -log1p_exp(-*margin);
    return elementwise([](double v) { return std::log(v); }, [](Operand v, Operand) { return 1 / v; }, x);
}

Expression log1p(Operand x) {
    return elementwise([](double v) { return std::log1p(v); }, [](Operand v, Operand) { return 1 / (1 + v); }, x);
}

Expression log1m(Operand x) {
    const auto margin = inside(logistic, x);
    return margin ? -log1p_exp(*margin) : log1p(-x);
}

Expression sin(Operand x) {
    return elementwise([](double v) { return std::sin(v); }, [](Operand v, Operand) { return cos(v); }, x);
}

Expression cos(Operand x) {
    return elementwise([](double v) { return std::cos(v); }, [](Operand v, Operand) { return -sin(v); }, x);
}

Expression atan(Operand x) {
    return elementwise([](double v) { return std::atan(v); }, [](Operand v, Operand) { return 1 / (1 + square(v)); },
                       x);
}

Expression tanh(Operand x) {
    return elementwise([](double v) { return std::tanh(v); }, [](Operand, Operand y) { return 1 - square(y); }, x);
}

Expression erfc(Operand x) {
    return elementwise([](double v) { return std::erfc(v); },
                       [](Operand v, Operand) { return -2 * std::numbers::inv_sqrtpi * exp(-square(v)); }, x);
}

Expression sigmoid(Operand x) {
    return apply(logistic, {x});
}

Expression log1p_exp(Operand x) {
    return elementwise([](double v) { return log1p_exp(v); }, [](Operand v, Operand) { return sigmoid(v); }, x);
}

Expression log_sum_exp(Operand a, Operand b) {
    return elementwise([](double x, double y) { return (x < y ? y : x) + log1p_exp(x == y ? 0 : -std::abs(x - y)); },
                       [](Operand x, Operand y, Operand) {
                           // A term of −∞ must get a share of exactly 0.
                           const auto share = [](Operand gap) { return weighted(gap > -HUGE_VAL, sigmoid(gap)); };
                           return Two{share(x - y), share(y - x)};
                       },
                       a, b);
}

Expression lgamma(Operand x) {
    return elementwise(
        [](double v) {
            return (v - 0.5) * std::log(v + shift) - (v + shift) + log_two_pi / 2 + stirling_rest(v + shift) -
                   log_steps(v);
        },
        [](Operand v, Operand) { return digamma(v); }, x);
}

Expression log_rising(Operand x, Operand n) {
    return elementwise(
        [](double a, double m) {
            const double far = a + shift;
            return (a - 0.5) * std::log1p(m / far) + m * (std::log(far + m) - 1) +
                   (stirling_rest(far + m) - stirling_rest(far)) - (log_steps(a + m) - log_steps(a));
        },
        [](Operand a, Operand m, Operand) {
            const Expression upper = digamma(a + m);
            return Two{upper - digamma(a), upper};
        },
        x, n);
}

Expression log_beta(Operand a, Operand b) {
    const Expression smaller = where(a < b, a, b);
    return lgamma(smaller) - log_rising(where(a < b, b, a), smaller);
}

Expression log_choose(Operand n, Operand k) {
    return -log1p(n) - log_beta(k + 1, n - k + 1);
}

}  // namespace steinlab
