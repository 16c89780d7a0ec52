// Reading recipes and `--set`. This is the only part that sees toml++.
#pragma once

#include "setting.hpp"

namespace steinlab {

Source read_source(const std::filesystem::path& path);
Setting read_recipe(const std::filesystem::path& path);

Setting parse_recipe(std::string_view text, const Source& source);

/// One TOML value. A bare word is a string.
Setting parse_value(std::string_view text, const Source& source);

/// The key is dotted, and `layers[2]` is the second item of a list.
void replace_setting(Setting& recipe, std::string_view key, const Setting& value);

/// Applies `--set KEY=VALUE`, as typed in `folder`, and returns both.
Entry override_setting(Setting& recipe, std::string_view assignment,
                       const std::filesystem::path& folder = std::filesystem::current_path());

/// `"imq"` as `{ type = "imq" }`; anything else as it is.
Setting spelt_out(const Setting& setting);

}  // namespace steinlab
