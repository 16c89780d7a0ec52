// The operations that move elements about or combine them.
#include "operation.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

#include <utility>

namespace steinlab {
namespace {

using Places = std::shared_ptr<const std::vector<Index>>;

Expression record_with(Code code, Places places, const std::vector<Expression>& operands, const Shape& shape) {
    Operation operation(code, checked_size(shape));
    operation.places = std::move(places);
    return record(std::move(operation), operands, shape);
}

Expression record_matrix(Code code, Index cols, const std::vector<Expression>& operands, const Shape& shape) {
    Operation operation(code, checked_size(shape));
    operation.cols = cols;
    return record(std::move(operation), operands, shape);
}

Places shared(std::vector<Index> places) {
    return std::make_shared<std::vector<Index>>(std::move(places));
}

template <class Place>
std::vector<Index> tabulate(const Shape& shape, Place place) {
    std::vector<Index> places(checked_size(shape));
    for (Index e = 0; e < std::ssize(places); ++e) places[e] = place(e);
    return places;
}

Expression reduce_rows(Code code, Operand x) {
    if (x.rank() == 0) return x;
    const Index width = x.shape().back();
    return record_with(code, shared(tabulate(x.shape(), [=](Index e) { return e / width; })), {x},
                       {x.shape().begin(), x.shape().end() - 1});
}

Index side_of(Operand matrix) {
    if (matrix.rank() != 2 || matrix.shape()[0] != matrix.shape()[1])
        throw InputError(fmt::format("a square matrix is needed, and this is {}.", describe(matrix.shape())));
    return matrix.shape()[0];
}

/// Takes sums and common factors outside, so that less is done for each element. `budget` bounds the rewriting.
Expression sum_within(Operand x, int& budget) {
    const Operation& operation = *x.operation();
    const Function* function = operation.function;
    if (x.size() == 1) return reshape(x, {});
    if (function == nullptr || --budget < 0) return record(Operation(Code::sum, 1), {x}, {});
    const auto total = [&](Operand part) {
        return part.size() == 1 ? part * static_cast<double>(x.size()) : sum_within(part, budget);
    };
    const Expression a = operation.operand(0);
    const Expression b = operation.operand(std::ssize(operation.operands) - 1);
    if (function == arithmetic.negate) return -total(a);
    if (function == arithmetic.add || function == arithmetic.subtract) {
        const Expression first = total(a);
        return apply(*function, {first, total(b)});
    }
    if ((function == arithmetic.multiply || function == arithmetic.weighted) && a.size() == 1)
        return apply(*function, {a, total(b)});
    if (function == arithmetic.multiply && b.size() == 1) return total(a) * b;
    if (function == arithmetic.square) {
        const Operation& inner = *a.operation();
        if (const auto reduced = reduced_squares(a)) return *reduced;
        if (inner.function == arithmetic.multiply && inner.operands[1]->size == 1)
            return total(square(inner.operand(0))) * square(inner.operand(1));
        if (inner.function == arithmetic.divide && inner.operands[1]->size == 1)
            return total(square(inner.operand(0))) / square(inner.operand(1));
    }
    return record(Operation(Code::sum, 1), {x}, {});
}

}  // namespace

Expression reshape(Operand x, Shape shape) {
    if (checked_size(shape) != x.size())
        throw InputError(fmt::format("{} cannot be laid out as {}.", describe(x.shape()), describe(shape)));
    return {x.operation(), std::move(shape)};
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    Shape shape = a.size() > b.size() ? a : b;
    for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
        const Index first = a[a.size() - back];
        const Index second = b[b.size() - back];
        if (first != second && first != 1 && second != 1)
            throw InputError(fmt::format("{} and {} do not fit element by element.", describe(a), describe(b)));
        shape[shape.size() - back] = std::max(first, second);
    }
    return shape;
}

Expression broadcast(Operand x, const Shape& shape) {
    if (broadcast_shape(x.shape(), shape) != shape)
        throw InputError(fmt::format("{} is needed, and this is {}.", describe(shape), describe(x.shape())));
    if (x.size() == checked_size(shape)) return reshape(x, shape);
    if (x.size() == 1) return record(Operation(Code::spread, checked_size(shape)), {x}, shape);
    const auto source = [&](Index e) {
        Index place = 0;
        for (Index back = 1, stride = 1; back <= x.rank(); ++back) {
            const Index extent = x.shape()[x.rank() - back];
            place += e % extent * stride;
            stride *= extent;
            e /= shape[shape.size() - back];
        }
        return place;
    };
    return gather(x, tabulate(shape, source), shape);
}

Expression gather(Operand x, std::vector<Index> places, Shape shape) {
    const auto is_outside = [size = x.size()](Index place) { return place < 0 || place >= size; };
    if (std::ssize(places) != checked_size(shape) || std::ranges::any_of(places, is_outside))
        throw std::invalid_argument("gather: the places do not fit.");
    const bool is_run = std::ranges::adjacent_find(places, [](Index a, Index b) { return b != a + 1; }) == places.end();
    return is_run ? slice(x, places[0], std::move(shape))
                  : record_with(Code::gather, shared(std::move(places)), {x}, shape);
}

Expression slice(Operand x, Index first, Shape shape) {
    const Index size = checked_size(shape);
    if (first < 0 || first + size > x.size()) throw std::invalid_argument("slice: the elements are not there.");
    if (size == x.size()) return reshape(x, shape);
    if (x.is_constant()) return {std::move(shape), {x.values().begin() + first, x.values().begin() + first + size}};
    const Operation& source = *x.operation();
    if (source.code == Code::slice) return slice(source.operand(0), first + source.places->front(), shape);
    return record_with(Code::slice, shared({first}), {x}, shape);
}

Expression scatter(Operand x, Places places, Index size) {
    return record_with(Code::scatter, std::move(places), {x}, {size});
}

Expression join(const std::vector<Expression>& parts, std::vector<Index> firsts, Index size) {
    if (parts.size() == 1 && parts[0].size() == size) return reshape(parts[0], {size});
    return record_with(Code::join, shared(std::move(firsts)), parts, {size});
}

Expression concatenate(std::span<const Expression> parts) {
    std::vector<Index> firsts;
    Index size = 0;
    for (const Expression& part : parts) firsts.push_back(std::exchange(size, size + part.size()));
    return join({parts.begin(), parts.end()}, std::move(firsts), size);
}

Expression transpose(Operand x) {
    if (x.rank() > 2) throw InputError(fmt::format("{} has no transpose.", describe(x.shape())));
    if (x.rank() < 2) return x.rank() == 0 ? x : by_row(x);
    const Index rows = x.shape()[0];
    const Index cols = x.shape()[1];
    return gather(x, tabulate(x.shape(), [=](Index e) { return e % rows * cols + e / rows; }), {cols, rows});
}

Expression sum(Operand x) {
    int budget = 100;
    return sum_within(x, budget);
}

Expression max(Operand x) {
    return row_maxima(reshape(x, {x.size()}));
}

Expression row_sums(Operand x) {
    return x.rank() < 2 ? sum(x) : reduce_rows(Code::scatter, x);
}

Expression row_maxima(Operand x) {
    return reduce_rows(Code::scatter_max, x);
}

Expression by_row(Operand x) {
    Shape shape = x.shape();
    shape.push_back(1);
    return reshape(x, shape);
}

Expression log_sum_exp(Operand x) {
    if (x.rank() == 0) return x;
    // The shift cancels, so it needs no derivative; it must be finite even if all terms are −∞.
    const Expression top = elementwise([](double v) { return std::abs(v) == HUGE_VAL ? 0 : v; },
                                       [](Operand, Operand) { return 0; }, row_maxima(x));
    return top + log(row_sums(exp(x - by_row(top))));
}

Expression log_softmax(Operand x) {
    return x.rank() == 0 ? 0 : x - by_row(log_sum_exp(x));
}

Expression cumulative_sum(Operand x) {
    if (x.rank() > 1) throw InputError(fmt::format("a vector is needed, and this is {}.", describe(x.shape())));
    return record(Operation(Code::cumulate, x.size()), {x}, x.shape());
}

Expression product(Operand a, Operand b) {
    if (a.rank() < 1 || a.rank() > 2 || b.rank() < 1 || b.rank() > 2 || a.shape().back() != b.shape()[0])
        throw InputError(fmt::format("{} and {} have no matrix product.", describe(a.shape()), describe(b.shape())));
    if (a.rank() == 1 && b.rank() == 1) return sum(a * b);
    if (b.is_constant() && !a.is_constant()) {
        const auto flipped = [](Operand x) { return x.rank() == 2 ? transpose(x) : x; };
        return flipped(product(flipped(b), flipped(a)));
    }
    Shape shape(a.shape().begin(), a.shape().end() - 1);
    if (b.rank() == 2) shape.push_back(b.shape()[1]);
    return record_matrix(Code::product, b.size() / b.shape()[0], {a, b}, shape);
}

Expression coproduct(Operand constant, Operand b, Index rows) {
    const Index cols = b.size() / rows;
    return record_matrix(Code::coproduct, cols, {constant, b}, {constant.size() / rows * cols});
}

Expression identity(Index size) {
    std::vector<double> values(checked_size({size, size}));
    for (Index k = 0; k < size; ++k) values[k * size + k] = 1;
    return {{size, size}, std::move(values)};
}

Expression diagonal(Operand matrix) {
    const Index n = side_of(matrix);
    return gather(matrix, tabulate({n}, [=](Index k) { return k * n + k; }), {n});
}

Expression cholesky(Operand matrix) {
    return record_matrix(Code::cholesky, side_of(matrix), {matrix}, matrix.shape());
}

Expression solve_lower(Operand lower, Operand b) {
    const Index n = side_of(lower);
    if (b.rank() < 1 || b.rank() > 2 || b.shape()[0] != n)
        throw InputError(fmt::format("{} does not fit {}.", describe(b.shape()), describe(lower.shape())));
    if (lower.is_constant() && !b.is_constant()) return product(solve_lower(lower, identity(n)), b);
    return record_matrix(Code::solve, b.size() / n, {lower, b}, b.shape());
}

}  // namespace steinlab
