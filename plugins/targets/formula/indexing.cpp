#include "indexing.hpp"

#include <steinlab/errors.hpp>

#include <fmt/format.h>

#include <numeric>
#include <optional>

namespace steinlab::formula {

Expression range(Operand first, Operand last) {
    for (const Expression& end : {first, last}) {
        if (!end.is_constant() || end.size() != 1 || end.values()[0] != std::floor(end.values()[0]))
            throw InputError("the ends of a range must be whole numbers that depend on no parameter.");
    }
    const double count = last.values()[0] - first.values()[0] + 1;
    if (!(count >= 1 && count <= max_elements))
        throw InputError(fmt::format("the range {}:{} must hold from 1 to {} numbers.", first.values()[0],
                                     last.values()[0], max_elements));
    std::vector<double> numbers(static_cast<std::size_t>(count));
    std::iota(numbers.begin(), numbers.end(), first.values()[0]);
    return {{static_cast<Index>(count)}, std::move(numbers)};
}

Expression select(Operand array, std::span<const Selection> selections) {
    // Each axis adds its share of the flat place, laid along its own axis of the result.
    Expression places = 0;
    std::optional<Index> paired_axis;
    Index stride = array.size();
    for (Index axis = 0; axis < array.rank(); ++axis) {
        const auto extent = static_cast<double>(array.shape()[axis]);
        const auto [taken, is_range] =
            axis < std::ssize(selections) ? selections[axis] : Selection{range(1, extent), true};
        if (!taken.is_constant()) throw InputError("an index cannot depend on a parameter.");
        if (taken.rank() > 1) throw InputError("an index must be a number, a range or a vector.");
        for (const double place : taken.values()) {
            if (place >= 1 && place <= extent && place == std::floor(place)) continue;
            throw InputError(fmt::format("the index {} is not among 1 to {}.{}", place, extent,
                                         taken.rank() == 0 || is_range
                                             ? " Indices count from 1."
                                             : " Indices count from 1; in a table, sizing the parameter with "
                                               "levels(column) numbers the groups."));
        }
        stride /= array.shape()[axis];
        Expression share = (taken - 1) * static_cast<double>(stride);
        if (taken.rank() == 1 && !is_range && paired_axis) {
            if (taken.size() != places.shape()[*paired_axis])
                throw InputError("index vectors pair up, so they must have one length.");
            while (share.rank() < places.rank() - *paired_axis) share = by_row(share);
        } else if (taken.rank() == 1) {
            if (!is_range) paired_axis = places.rank();
            places = by_row(places);
        }
        places = places + share;
    }
    return gather(array, {places.values().begin(), places.values().end()}, places.shape());
}

}  // namespace steinlab::formula
