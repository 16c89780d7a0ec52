// Plain values on their way between a recipe and a plugin's members. Plugins as values are assembly.hpp's job.
#pragma once

#include "setting.hpp"

#include <steinlab/plugin.hpp>

namespace steinlab {

/// The plugin's own options, then those of its kind.
std::vector<Option> options_of(Plugin& plugin);

/// `boston.toml:14: sampler.steps = 0`, with a long value cut short.
std::string cite(const std::string& key, const Setting& setting);

/// Checks the setting against the option's type and limits, and stores it.
void assign(const Option& option, const std::string& key, const Setting& setting);

/// What the member holds now; nothing if it is unset.
std::optional<Setting> current_value(const Option& option);

/// What the option takes: `a whole number, at least 1`.
std::string expectation(const Option& option);

}  // namespace steinlab
