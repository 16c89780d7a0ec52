#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace steinlab::formula {
namespace {

constexpr std::size_t most_bytes = 1 << 20;

/// As written, and as meant. Longer ones come first.
constexpr std::array<std::pair<std::string_view, std::string_view>, 17> spellings{{{"+=", "+="},
                                                                                   {"<=", "<="},
                                                                                   {">=", ">="},
                                                                                   {"==", "=="},
                                                                                   {"!=", "!="},
                                                                                   {"&&", "&&"},
                                                                                   {"||", "||"},
                                                                                   {"**", "^"},
                                                                                   {".*", "*"},
                                                                                   {"./", "/"},
                                                                                   {"−", "-"},
                                                                                   {"–", "-"},
                                                                                   {"×", "*"},
                                                                                   {"·", "*"},
                                                                                   {"∼", "~"},
                                                                                   {"≤", "<="},
                                                                                   {"≥", ">="}}};
constexpr std::string_view single_symbols = "+-*/^@%~=<>!()[],:|";
constexpr std::string_view no_break_space = "\u00a0";

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

const std::pair<std::string_view, std::string_view>* spelling_at(std::string_view rest) {
    const auto* found = std::ranges::find_if(spellings, [&](const auto& pair) { return rest.starts_with(pair.first); });
    return found != spellings.end() ? found : nullptr;
}

/// Names may hold letters of any script, and R's dots.
bool continues_name(std::string_view rest) {
    if (rest.empty() || spelling_at(rest) != nullptr || rest.starts_with(no_break_space)) return false;
    const auto letter = static_cast<unsigned char>(rest[0]);
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '_' || letter == '.';
}

Token token_at(std::string_view formula, std::size_t at) {
    using enum Token::Kind;
    const std::string_view rest = formula.substr(at);
    const char first = rest[0];
    if (const auto* spelling = spelling_at(rest)) return {symbol, spelling->second, at, at + spelling->first.size()};
    if (first == '\n' || first == ';') return {newline, rest.substr(0, 1), at, at + 1};
    if (single_symbols.find(first) != std::string_view::npos) return {symbol, rest.substr(0, 1), at, at + 1};
    if (first == '"' || first == '\'' || first == '`') {
        const std::size_t close = rest.find_first_of(std::string{first, '\n'}, 1);
        if (close == std::string_view::npos || rest[close] != first)
            throw Fault{at, first == '\'' ? "this quote is not closed. For a transpose, write transpose(x)."
                                          : "this quote is not closed."};
        return {first == '`' ? name : text, rest.substr(1, close - 1), at, at + close + 1};
    }
    if (is_digit(first) || (first == '.' && rest.size() > 1 && is_digit(rest[1]))) {
        double value = 0;
        const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
        if (error != std::errc()) throw Fault{at, "this number is too large or too small."};
        const auto size = static_cast<std::size_t>(stop - rest.data());
        return {number, rest.substr(0, size), at, at + size, value};
    }
    std::size_t size = 0;
    while (continues_name(rest.substr(size))) ++size;
    if (size > 0) return {name, rest.substr(0, size), at, at + size};
    throw Fault{at, first == '{' || first == '}' ? "a formula has no blocks or loops: each line works on whole vectors."
                                                 : fmt::format(R"("{}" has no meaning in a formula.)", first)};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
    if (text.size() > most_bytes)
        throw Fault{0, "the formula is longer than the limit of 1 MB. Put its numbers in [data]."};
    std::vector<Token> tokens;
    std::vector<std::size_t> brackets;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view rest = text.substr(at);
        if (rest[0] == '#' || rest.starts_with("//")) {
            at = std::min(text.find('\n', at), text.size());
        } else if (rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\r' || (rest[0] == '\n' && !brackets.empty())) {
            ++at;
        } else if (rest.starts_with(no_break_space)) {
            at += no_break_space.size();
        } else {
            if (rest[0] == '(' || rest[0] == '[') brackets.push_back(at);
            if ((rest[0] == ')' || rest[0] == ']') && !brackets.empty()) brackets.pop_back();
            at = tokens.emplace_back(token_at(text, at)).end;
        }
    }
    if (!brackets.empty()) throw Fault{brackets.back(), "this bracket is not closed."};
    tokens.push_back({Token::Kind::end, {}, text.size(), text.size()});
    return tokens;
}

}  // namespace steinlab::formula
