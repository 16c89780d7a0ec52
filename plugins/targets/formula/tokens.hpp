#pragma once

#include "syntax.hpp"

namespace steinlab::formula {

struct Token {
    enum class Kind { number, text, name, symbol, newline, end };

    Kind kind;
    /// Without any quotes.
    std::string_view word;
    std::size_t begin, end;
    double number = 0;
};

/// The last is `end`. A line break inside brackets is no token.
std::vector<Token> tokenize(std::string_view text);

}  // namespace steinlab::formula
