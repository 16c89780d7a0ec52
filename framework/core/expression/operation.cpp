#include "operation.hpp"

#include <steinlab/errors.hpp>

#include <fmt/ranges.h>

#include <unordered_set>
#include <utility>

namespace steinlab {

Operation::~Operation() {
    while (!operands.empty()) {
        const auto last = std::move(operands.back());
        operands.pop_back();
        if (last.use_count() == 1) std::ranges::move(std::exchange(last->operands, {}), std::back_inserter(operands));
    }
}

Expression Operation::operand(Index which) const {
    return flat(operands[which]);
}

Expression flat(std::shared_ptr<const Operation> operation) {
    const Index size = operation->size;
    return {std::move(operation), size == 1 ? Shape() : Shape{size}};
}

Expression::Expression(double value) : Expression(Shape(), std::vector{value}) {}

Expression::Expression(Shape shape, std::vector<double> values) : shape_(std::move(shape)) {
    Operation constant(Code::constant, checked_size(shape_));
    if (std::ssize(values) != constant.size) throw std::invalid_argument("An array's values do not fit its shape.");
    constant.values = std::move(values);
    operation_ = std::make_shared<Operation>(std::move(constant));
}

Expression::Expression(std::shared_ptr<const Operation> operation, Shape shape)
    : operation_(std::move(operation)), shape_(std::move(shape)) {}

Expression Expression::input(Index size) {
    return {std::make_shared<Operation>(Code::input, checked_size({size})), {size}};
}

std::span<const double> Expression::values() const {
    return operation_->values;
}

std::string describe(const Shape& shape) {
    if (shape.empty()) return "a number";
    if (shape.size() == 1) return fmt::format("a vector of {}", shape[0]);
    return fmt::format("a {} {}", fmt::join(shape, "×"), shape.size() == 2 ? "matrix" : "array");
}

Index checked_size(const Shape& shape) {
    double size = 1;
    for (const Index extent : shape) size *= static_cast<double>(extent);
    if (size < 1) throw InputError("an array must not be empty.");
    if (size > max_elements)
        throw InputError(fmt::format("{} is past the limit of {} elements.", describe(shape), max_elements));
    return static_cast<Index>(size);
}

Expression record(Operation operation, const std::vector<Expression>& operands, Shape shape) {
    for (const Expression& operand : operands) operation.operands.push_back(operand.operation());
    if (!std::ranges::all_of(operands, &Expression::is_constant))
        return {std::make_shared<Operation>(std::move(operation)), std::move(shape)};

    std::vector<std::vector<double>> repeated(operands.size());
    std::vector<const double*> sources;
    for (const Expression& operand : operands) {
        auto& copy = repeated[sources.size()];
        if (operation.code == Code::map && operand.size() < operation.size)
            copy.assign(operation.size, operand.values()[0]);
        sources.push_back(copy.empty() ? operand.values().data() : copy.data());
    }
    std::vector<double> values(operation.size);
    execute(operation, {1, 0, flow_of(operation).extent, sources.data(), values.data()});
    return {std::move(shape), std::move(values)};
}

std::vector<std::shared_ptr<const Operation>> in_order(std::span<const Expression> roots) {
    std::vector<std::shared_ptr<const Operation>> order;
    std::unordered_set<const Operation*> seen;
    std::vector<std::pair<std::shared_ptr<const Operation>, std::size_t>> path;
    const auto enter = [&](const std::shared_ptr<const Operation>& operation) {
        if (seen.insert(operation.get()).second) path.emplace_back(operation, 0);
    };
    for (const Expression& root : roots) {
        for (enter(root.operation()); !path.empty();) {
            auto& [operation, next] = path.back();
            if (next < operation->operands.size()) {
                enter(operation->operands[next++]);
            } else {
                order.push_back(operation);
                path.pop_back();
            }
        }
    }
    return order;
}

}  // namespace steinlab
