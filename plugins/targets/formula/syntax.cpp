#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace steinlab::formula {
namespace {

/// Of brackets, and of operators in a row.
constexpr int most_depth = 500;

enum Level { any, either, both, comparison, span, addition, multiplication, sign, power };

Level level_of(const Token& token) {
    static const std::map<std::string_view, Level> levels{
        {"||", either},        {"&&", both},          {"<", comparison},     {"<=", comparison},
        {">", comparison},     {">=", comparison},    {"==", comparison},    {"!=", comparison},
        {":", span},           {"+", addition},       {"-", addition},       {"*", multiplication},
        {"/", multiplication}, {"@", multiplication}, {"%", multiplication}, {"^", power}};
    const auto found = levels.find(token.word);
    return token.kind == Token::Kind::symbol && found != levels.end() ? found->second : any;
}

class Parser {
public:
    explicit Parser(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

    std::vector<Statement> statements() {
        std::vector<Statement> all;
        for (skip_newlines(); next().kind != Token::Kind::end; skip_newlines()) {
            all.push_back(statement());
            if (next().kind != Token::Kind::newline && next().kind != Token::Kind::end) expected("the end of the line");
        }
        return all;
    }

private:
    const Token& next(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }

    bool is_next(std::string_view word, std::size_t ahead = 0) const {
        const Token& token = next(ahead);
        return token.word == word && token.kind != Token::Kind::text && text_[token.begin] != '`';
    }

    bool accept(std::string_view word) { return is_next(word) && ++at_ > 0; }

    void expect(std::string_view word) {
        if (!accept(word)) expected(fmt::format(R"("{}")", word));
    }

    [[noreturn]] void expected(std::string_view what, std::string_view hint = "") const {
        const bool is_over = next().kind == Token::Kind::end || next().word == "\n";
        throw Fault{
            next().begin,
            fmt::format("expected {}, and found {}.{}", what,
                        is_over ? "the end of the line" : fmt::format(R"("{}")", next().word.substr(0, 40)), hint)};
    }

    void skip_newlines() {
        while (next().kind == Token::Kind::newline) ++at_;
    }

    Statement statement() {
        using enum Statement::Kind;
        if (next().kind == Token::Kind::name && next(1).kind == Token::Kind::name) {
            if (accept("param")) return parameter();
            if (const bool is_let = accept("let"); is_let || accept("report")) {
                Node head = name();
                expect("=");
                return {is_let ? let : report, std::move(head), expression()};
            }
            expected("param, let, report, target += or a ~ statement");
        }
        if (is_next("target") && is_next("+=", 1)) {
            Node head = name();
            expect("+=");
            return {target, std::move(head), expression()};
        }
        Node outcome = expression();
        if (!accept("~")) expected(R"("~")", is_next("=") ? R"( A definition starts with "let" or "report".)" : "");
        skip_newlines();
        if (next().kind != Token::Kind::name || !is_next("(", 1)) expected("a distribution, such as normal(0, 1)");
        return {tilde, primary(), std::move(outcome)};
    }

    Statement parameter() {
        Statement result{Statement::Kind::param, name()};
        if (accept("[")) result.extents = list("]");
        for (bool is_first = true;; is_first = false) {
            const bool has_comma = !is_first && accept(",");
            if (!result.lower && (accept(">") || accept(">="))) {
                result.lower = expression(span);
            } else if (!result.upper && (accept("<") || accept("<="))) {
                result.upper = expression(span);
            } else if (!result.lower && !result.upper && accept("in")) {
                const char* close = accept("[") ? "]" : (expect("("), ")");
                result.lower = expression();
                expect(",");
                result.upper = expression();
                expect(close);
            } else if (result.form == Statement::Form::free && (is_next("simplex") || is_next("ordered"))) {
                result.form = tokens_[at_++].word == "simplex" ? Statement::Form::simplex : Statement::Form::ordered;
            } else if (has_comma || (next().kind != Token::Kind::newline && next().kind != Token::Kind::end)) {
                expected("> a, < b, in (a, b), simplex, ordered or the end of the line",
                         " Each parameter, and its prior, has a line of its own.");
            } else {
                return result;
            }
        }
    }

    Node name() {
        if (next().kind != Token::Kind::name) expected("a name");
        const std::size_t first = at_++;
        return finish({Node::Kind::name, tokens_[first].begin, std::string(tokens_[first].word)}, first);
    }

    /// Up to and including the closing bracket. As in Stan, a bar may follow the first item.
    std::vector<Node> list(std::string_view close) {
        std::vector<Node> items;
        while (!accept(close)) {
            items.push_back(expression());
            if (!accept(",") && !(items.size() == 1 && accept("|")) && !is_next(close))
                expected(fmt::format(R"("," or "{}")", close));
        }
        return items;
    }

    Node finish(Node node, std::size_t first_token) const {
        const std::size_t begin = tokens_[first_token].begin;
        node.source = text_.substr(begin, tokens_[at_ - 1].end - begin);
        for (const Node& child : node.children) node.depth = std::max(node.depth, child.depth + 1);
        limit_depth(node.depth, node.offset);
        return node;
    }

    static void limit_depth(int depth, std::size_t offset) {
        if (depth > most_depth)
            throw Fault{offset, fmt::format("brackets and operators are nested past the limit of {}.", most_depth)};
    }

    /// With the operators that bind more tightly than `outer`.
    Node expression(Level outer = any) {
        limit_depth(++depth_, next().begin);
        skip_newlines();
        const std::size_t first = at_;
        Node left = outer < span && is_next(":") ? Node{Node::Kind::open, next().begin} : operand();
        for (Level last = any, level = any; (level = level_of(next())) > outer; last = level) {
            const Token& symbol = tokens_[at_++];
            if (level == last && (level == comparison || level == span))
                throw Fault{symbol.begin, fmt::format(R"("{}" cannot be chained. Use brackets, or &&.)", symbol.word)};
            Node node{level == span ? Node::Kind::range : Node::Kind::call, symbol.begin, std::string(symbol.word)};
            node.children.push_back(std::move(left));
            const bool is_open = level == span && (is_next("]") || is_next(","));
            node.children.push_back(is_open ? Node{Node::Kind::open, symbol.begin}
                                            : expression(level == power ? sign : level));
            left = finish(std::move(node), first);
        }
        --depth_;
        return left;
    }

    Node operand() {
        const std::size_t first = at_;
        if (accept("+")) return expression(sign);
        if (accept("-") || accept("!")) {
            Node node{Node::Kind::call, tokens_[first].begin, tokens_[first].word == "-" ? "-x" : "!"};
            node.children.push_back(expression(sign));
            return finish(std::move(node), first);
        }
        Node result = primary();
        while (accept("[")) {
            Node node{Node::Kind::index, tokens_[at_ - 1].begin, {}, 0, list("]")};
            node.children.insert(node.children.begin(), std::move(result));
            result = finish(std::move(node), first);
        }
        return result;
    }

    Node primary() {
        const std::size_t first = at_;
        const Token& token = next();
        if (token.kind == Token::Kind::number || token.kind == Token::Kind::text) {
            ++at_;
            const auto kind = token.kind == Token::Kind::number ? Node::Kind::number : Node::Kind::text;
            return finish({kind, token.begin, std::string(token.word), token.number}, first);
        }
        if (accept("[")) return finish({Node::Kind::call, token.begin, "[]", 0, list("]")}, first);
        if (accept("(")) {
            Node inner = expression();
            expect(")");
            return inner;
        }
        if (token.kind != Token::Kind::name) expected("a number, a name or a bracket");
        Node node = name();
        if (!accept("(")) return node;
        return finish({Node::Kind::call, node.offset, node.word, 0, list(")")}, first);
    }

    std::string_view text_;
    std::vector<Token> tokens_;
    std::size_t at_ = 0;
    int depth_ = 0;
};

}  // namespace

std::vector<Statement> parse(std::string_view text) {
    return Parser(text).statements();
}

}  // namespace steinlab::formula
