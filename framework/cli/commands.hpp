#pragma once

#include "host/registry.hpp"

#include <steinlab/team.hpp>

namespace steinlab {

enum ExitStatus { finished = 0, failed = 1, bad_input = 2, not_converged = 3 };

struct Arguments {
    /// What follows the command's name.
    std::vector<std::string> operands{};
    std::string out{};
    std::string distance{};
    std::vector<std::string> overrides{};
    bool quiet = false;
    /// Null unless there are several ranks.
    const Team* team = nullptr;
};

ExitStatus run_command(const Arguments& arguments, const Registry& registry);
ExitStatus resume_command(const Arguments& arguments, const Registry& registry);
ExitStatus check_command(const Arguments& arguments, const Registry& registry);
ExitStatus predict_command(const Arguments& arguments, const Registry& registry);
ExitStatus compare_command(const Arguments& arguments, const Registry& registry);
ExitStatus test_fit_command(const Arguments& arguments, const Registry& registry);
ExitStatus new_plugin_command(const Arguments& arguments, const Registry& registry);
ExitStatus schema_command(const Arguments& arguments, const Registry& registry);
ExitStatus list_command(const Arguments& arguments, const Registry& registry);
ExitStatus describe_command(const Arguments& arguments, const Registry& registry);

}  // namespace steinlab
