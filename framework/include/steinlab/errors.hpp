#pragma once

#include <steinlab/descriptor.h>

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace steinlab {

/// The recipe, the data or the arguments are at fault: exit status 2.
/// Any other exception ends a run with status 1.
class STEINLAB_API InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
    ~InputError() override;
};

/// The end of a message about an unknown `word`: ` Did you mean "x"?` if one
/// of `known` is close to it, otherwise ` The choices are a, b, c.`
STEINLAB_API std::string suggest(std::string_view word, std::span<const std::string> known);

}  // namespace steinlab
