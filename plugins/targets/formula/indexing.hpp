#pragma once

#include <steinlab/expression.hpp>

namespace steinlab::formula {

/// What is taken along one axis.
struct Selection {
    /// From 1. A number drops the axis.
    Expression places;
    bool is_range = false;
};

/// The whole numbers from `first` to `last`.
Expression range(Operand first, Operand last);

/// Ranges cross with everything else, and index vectors pair up element by element. Axes left over are taken whole.
Expression select(Operand array, std::span<const Selection> selections);

}  // namespace steinlab::formula
