#include "functions.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

#include <numbers>

namespace steinlab::formula {
namespace {

using enum Builtin::Reach;
constexpr std::size_t many = std::numeric_limits<std::size_t>::max();

Expression truth(Operand x) {
    return 1 - equal(x, 0);
}

Expression count(Operand x) {
    return static_cast<double>(x.size());
}

Expression extent(Operand x, Index axis) {
    return static_cast<double>(axis < x.rank() ? x.shape()[axis] : 1);
}

Expression variance(Operand x) {
    return sum(square(x - sum(x) / count(x))) / (count(x) - 1);
}

Expression larger(Operand a, Operand b) {
    return where(a < b, b, a);
}

Expression smaller(Operand a, Operand b) {
    return where(b < a, b, a);
}

Expression fold(Values v, Expression (*combine)(Operand, Operand)) {
    Expression result = v[0];
    for (const Expression& next : v.subspan(1)) result = combine(result, next);
    return result;
}

/// Along a new first axis. Numbers stand for whole rows.
Expression stack(Values v) {
    Shape shape;
    for (const Expression& item : v) shape = broadcast_shape(shape, item.shape());
    std::vector<Expression> items;
    for (const Expression& item : v) items.push_back(broadcast(item, shape));
    shape.insert(shape.begin(), std::ssize(v));
    constexpr std::size_t most_axes = 8;
    if (shape.size() > most_axes) throw InputError(fmt::format("an array has at most {} axes.", most_axes));
    return reshape(concatenate(items), shape);
}

Expression as_vector(Operand x) {
    if (x.rank() > 1) throw InputError(fmt::format("a vector is needed, and this is {}.", describe(x.shape())));
    return reshape(x, {x.size()});
}

Expression gp_exp_quad_cov(Values v) {
    const Expression points = v[0].rank() == 2 ? v[0] : by_row(as_vector(v[0]));
    const Expression distances = row_sums(square(reshape(points, {points.shape()[0], 1, points.shape()[1]}) - points));
    return square(v[1]) * exp(distances * (-0.5 / square(v[2])));
}

Expression dot_product(Values v) {
    return product(as_vector(v[0]), as_vector(v[1]));
}

}  // namespace

Index extent_of(Operand value) {
    if (!value.is_constant()) throw InputError("a size cannot depend on a parameter.");
    if (value.size() != 1)
        throw InputError(fmt::format("a size must be one number, and this is {}.", describe(value.shape())));
    const double number = value.values()[0];
    if (!(number >= 1 && number <= max_elements) || number != std::floor(number))
        throw InputError(
            fmt::format("a size must be a whole number from 1 to {}, and this is {}.", max_elements, number));
    return static_cast<Index>(number);
}

const std::map<std::string, Builtin, std::less<>>& builtins() {
    // clang-format off
    static const std::map<std::string, Builtin, std::less<>> all{
        {"+",  {element, 2, 2, [](Values v) { return v[0] + v[1]; }}},
        {"-",  {element, 2, 2, [](Values v) { return v[0] - v[1]; }}},
        {"*",  {element, 2, 2, [](Values v) { return v[0] * v[1]; }}},
        {"/",  {element, 2, 2, [](Values v) { return v[0] / v[1]; }}},
        {"%",  {element, 2, 2, [](Values v) { return v[0] - v[1] * floor(v[0] / v[1]); }}},
        {"^",  {element, 2, 2, [](Values v) { return pow(v[0], v[1]); }}},
        {"-x", {element, 1, 1, [](Values v) { return -v[0]; }}},
        {"<",  {element, 2, 2, [](Values v) { return v[0] < v[1]; }}},
        {"<=", {element, 2, 2, [](Values v) { return v[0] <= v[1]; }}},
        {">",  {element, 2, 2, [](Values v) { return v[0] > v[1]; }}},
        {">=", {element, 2, 2, [](Values v) { return v[0] >= v[1]; }}},
        {"==", {element, 2, 2, [](Values v) { return equal(v[0], v[1]); }}},
        {"!=", {element, 2, 2, [](Values v) { return 1 - equal(v[0], v[1]); }}},
        {"!",  {element, 1, 1, [](Values v) { return equal(v[0], 0); }}},
        {"&&", {element, 2, 2, [](Values v) { return truth(v[0]) * truth(v[1]); }}},
        {"||", {element, 2, 2, [](Values v) { return truth(truth(v[0]) + truth(v[1])); }}},
        {"@",  {row,     2, 2, [](Values v) { return product(v[0], v[1]); }}},
        {"[]", {whole,   1, many, stack}},

        {"Phi",             {element, 1, 1, [](Values v) { return 0.5 * erfc(v[0] / -std::numbers::sqrt2); }}},
        {"abs",             {element, 1, 1, [](Values v) { return abs(v[0]); }}},
        {"atan",            {element, 1, 1, [](Values v) { return atan(v[0]); }}},
        {"ceil",            {element, 1, 1, [](Values v) { return -floor(-v[0]); }}},
        {"cos",             {element, 1, 1, [](Values v) { return cos(v[0]); }}},
        {"erfc",            {element, 1, 1, [](Values v) { return erfc(v[0]); }}},
        {"exp",             {element, 1, 1, [](Values v) { return exp(v[0]); }}},
        {"expm1",           {element, 1, 1, [](Values v) { return expm1(v[0]); }}},
        {"floor",           {element, 1, 1, [](Values v) { return floor(v[0]); }}},
        {"fmax",            {element, 2, 2, [](Values v) { return larger(v[0], v[1]); }}},
        {"fmin",            {element, 2, 2, [](Values v) { return smaller(v[0], v[1]); }}},
        {"inv",             {element, 1, 1, [](Values v) { return 1 / v[0]; }}},
        {"inv_logit",       {element, 1, 1, [](Values v) { return sigmoid(v[0]); }}},
        {"inv_sqrt",        {element, 1, 1, [](Values v) { return 1 / sqrt(v[0]); }}},
        {"lbeta",           {element, 2, 2, [](Values v) { return log_beta(v[0], v[1]); }}},
        {"lchoose",         {element, 2, 2, [](Values v) { return log_choose(v[0], v[1]); }}},
        {"lgamma",          {element, 1, 1, [](Values v) { return lgamma(v[0]); }}},
        {"log",             {element, 1, 1, [](Values v) { return log(v[0]); }}},
        {"log10",           {element, 1, 1, [](Values v) { return log(v[0]) / std::numbers::ln10; }}},
        {"log1m",           {element, 1, 1, [](Values v) { return log1m(v[0]); }}},
        {"log1m_inv_logit", {element, 1, 1, [](Values v) { return -log1p_exp(v[0]); }}},
        {"log1p",           {element, 1, 1, [](Values v) { return log1p(v[0]); }}},
        {"log1p_exp",       {element, 1, 1, [](Values v) { return log1p_exp(v[0]); }}},
        {"log2",            {element, 1, 1, [](Values v) { return log(v[0]) / std::numbers::ln2; }}},
        {"log_inv_logit",   {element, 1, 1, [](Values v) { return -log1p_exp(-v[0]); }}},
        {"log_mix",         {element, 3, 3, [](Values v) { return log_sum_exp(log(v[0]) + v[1], log1m(v[0]) + v[2]); }}},
        {"logit",           {element, 1, 1, [](Values v) { return log(v[0]) - log1m(v[0]); }}},
        {"pi",              {element, 0, 0, [](Values) { return Expression(std::numbers::pi); }}},
        {"pow",             {element, 2, 2, [](Values v) { return pow(v[0], v[1]); }}},
        {"round",           {element, 1, 1, [](Values v) { return where(v[0] < 0, -1, 1) * floor(abs(v[0]) + 0.5); }}},
        {"sin",             {element, 1, 1, [](Values v) { return sin(v[0]); }}},
        {"sqrt",            {element, 1, 1, [](Values v) { return sqrt(v[0]); }}},
        {"square",          {element, 1, 1, [](Values v) { return square(v[0]); }}},
        {"tan",             {element, 1, 1, [](Values v) { return sin(v[0]) / cos(v[0]); }}},
        {"tanh",            {element, 1, 1, [](Values v) { return tanh(v[0]); }}},
        {"where",           {element, 3, 3, [](Values v) { return where(v[0], v[1], v[2]); }}},
        {"columns",         {element, 1, many, [](Values v) { return transpose(stack(v)); }}},

        // Of several arguments, these three work element by element.
        {"log_sum_exp", {row,   1, many, [](Values v) { return v.size() == 1 ? log_sum_exp(v[0]) : fold(v, log_sum_exp); }}},
        {"max",         {whole, 1, many, [](Values v) { return v.size() == 1 ? max(v[0]) : fold(v, larger); }}},
        {"min",         {whole, 1, many, [](Values v) { return v.size() == 1 ? -max(-v[0]) : fold(v, smaller); }}},

        {"log_softmax", {row, 1, 1, [](Values v) { return log_softmax(v[0]); }}},
        {"row_sums",    {row, 1, 1, [](Values v) { return row_sums(v[0]); }}},
        {"softmax",     {row, 1, 1, [](Values v) { return exp(log_softmax(v[0])); }}},

        {"cholesky",           {whole, 1, 1, [](Values v) { return cholesky(v[0]); }}},
        {"cholesky_decompose", {whole, 1, 1, [](Values v) { return cholesky(v[0]); }}},
        {"cols",               {whole, 1, 1, [](Values v) { return extent(v[0], 1); }}},
        {"concat",             {whole, 1, many, [](Values v) { return concatenate(v); }}},
        {"cumulative_sum",     {whole, 1, 1, [](Values v) { return cumulative_sum(v[0]); }}},
        {"diag_matrix",        {whole, 1, 1, [](Values v) { return identity(v[0].size()) * as_vector(v[0]); }}},
        {"diagonal",           {whole, 1, 1, [](Values v) { return diagonal(v[0]); }}},
        {"dot_product",        {whole, 2, 2, dot_product}},
        {"gp_exp_quad_cov",    {whole, 3, 3, gp_exp_quad_cov}},
        {"identity",           {whole, 1, 1, [](Values v) { return identity(extent_of(v[0])); }}},
        {"identity_matrix",    {whole, 1, 1, [](Values v) { return identity(extent_of(v[0])); }}},
        {"mean",               {whole, 1, 1, [](Values v) { return sum(v[0]) / count(v[0]); }}},
        {"outer",              {whole, 2, 2, [](Values v) { return by_row(as_vector(v[0])) * as_vector(v[1]); }}},
        {"rep_vector",         {whole, 2, 2, [](Values v) { return broadcast(v[0], {extent_of(v[1])}); }}},
        {"rows",               {whole, 1, 1, [](Values v) { return extent(v[0], 0); }}},
        {"sd",                 {whole, 1, 1, [](Values v) { return sqrt(variance(v[0])); }}},
        {"size",               {whole, 1, 1, [](Values v) { return count(v[0]); }}},
        {"sum",                {whole, 1, 1, [](Values v) { return sum(v[0]); }}},
        {"transpose",          {whole, 1, 1, [](Values v) { return transpose(v[0]); }}},
        {"variance",           {whole, 1, 1, [](Values v) { return variance(v[0]); }}},
    };
    // clang-format on
    return all;
}

}  // namespace steinlab::formula
