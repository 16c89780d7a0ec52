#pragma once

#include "host/registry.hpp"
#include "host/sweep.hpp"

namespace steinlab {

enum ExitStatus { finished = 0, failed = 1, bad_input = 2, not_converged = 3 };

struct Arguments {
    /// What follows the command's name.
    std::vector<std::string> operands{};
    std::string out{};
    std::string distance{};
    std::vector<std::string> overrides{};
    bool quiet = false;
    /// Whether the recipe is another one's `[first]`.
    bool is_first = false;

    /// The recipe that the first operand names, with the overrides applied.
    Sweep sweep() const;
};

ExitStatus run_command(const Arguments& arguments, const Registry& registry);
ExitStatus check_command(const Arguments& arguments, const Registry& registry);
ExitStatus predict_command(const Arguments& arguments, const Registry& registry);
ExitStatus compare_command(const Arguments& arguments, const Registry& registry);
ExitStatus list_command(const Arguments& arguments, const Registry& registry);
ExitStatus describe_command(const Arguments& arguments, const Registry& registry);

}  // namespace steinlab
