// A state as bytes. docs/outputs.md has the layout.
#pragma once

#include <steinlab/state.hpp>

#include <optional>

namespace steinlab {

std::string encode_checkpoint(const State::Fields& fields);

/// Nothing if it is damaged. A whole one of a later format is an InputError.
std::optional<State::Fields> decode_checkpoint(std::string_view bytes);

}  // namespace steinlab
