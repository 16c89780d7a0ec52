// A formula's text as a tree. docs/formulas.md has the language.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace steinlab::formula {

/// Something wrong at a byte of the formula.
struct Fault {
    std::size_t offset;
    std::string message;
};

struct Node {
    enum class Kind {
        number,
        text,  // in quotes
        name,
        call,   // of the function or operator `word`
        index,  // the array, then a child for each axis
        range,  // from and to
        open,   // an end of a range that is left out
    };

    Kind kind;
    /// Where its name or operator stands.
    std::size_t offset;
    std::string word{};
    double number = 0;
    std::vector<Node> children{};
    /// All of its text.
    std::string_view source{};
    int depth = 1;
};

struct Statement {
    enum class Kind { param, let, report, tilde, target };
    enum class Form { free, simplex, ordered };

    Kind kind;
    /// What is declared, or the distribution's call.
    Node head;
    /// What is assigned or added, or the left side of `~`.
    std::optional<Node> value{};
    // Of a parameter:
    std::vector<Node> extents{};
    std::optional<Node> lower{}, upper{};
    Form form = Form::free;
};

/// The nodes point into `text`.
std::vector<Statement> parse(std::string_view text);

}  // namespace steinlab::formula
