#pragma once

#include <steinlab/view.hpp>

#include <string>

namespace steinlab {

/// The most bytes that this process can have: the least of the machine's memory, its control group's and `ulimit -v`.
STEINLAB_API double memory_limit();

/// An InputError that starts with `what`, if that would take more.
STEINLAB_API void require_memory(double bytes, const std::string& what);

/// What a run takes for each number of its particles or draws, with its work space and its files, roughly.
inline constexpr double bytes_per_sampled_number = 100;

}  // namespace steinlab
