// The functions and operators of the formula language.
#pragma once

#include <steinlab/expression.hpp>

#include <map>

namespace steinlab::formula {

using Values = std::span<const Expression>;

struct Builtin {
    /// Whether a row of the result comes from that row of the arguments alone: always, only if they are matrices, or
    /// not at all.
    enum class Reach { element, row, whole };

    Reach reach;
    std::size_t fewest, most;
    Expression (*call)(Values);
};

/// An operator is under its symbol; the sign is `-x`, and a list `[]`.
const std::map<std::string, Builtin, std::less<>>& builtins();

/// A constant whole number from 1 on, or else an InputError.
Index extent_of(Operand value);

}  // namespace steinlab::formula
