#pragma once

#include "syntax.hpp"

#include <steinlab/data.hpp>
#include <steinlab/distribution.hpp>

namespace steinlab::formula {

/// A formula as far as it is known before the data are read.
class Script {
public:
    /// `text` must outlive it. `owner` asks the host for the distributions.
    Script(std::string_view text, const Plugin& owner);

    std::vector<Statement> statements;
    /// The names that it does not define itself.
    std::vector<Demand::Variable> variables;

    /// That of a `~` line's head, or of a call such as `normal_lpdf`; null for any other name.
    const Distribution* distribution(const std::string& name) const;
    /// The `~` line with this variable on its left and no parameter; null if there is none.
    const Statement* line_of(const std::string& variable) const;

private:
    /// What a value is made from.
    struct Origins {
        bool has_parameter = false;
        std::optional<std::size_t> first_variable;
    };

    void read(const Statement& statement);
    Origins read(const Node& node);
    void load(const Node& call, const std::string& name);

    const Plugin& owner_;
    std::map<std::string, Origins> known_;
    std::map<std::string, std::shared_ptr<Distribution>> distributions_;
    std::map<std::string, const Statement*> lines_;
};

}  // namespace steinlab::formula
