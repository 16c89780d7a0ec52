#pragma once

#include <filesystem>
#include <string>

namespace steinlab {

/// In hexadecimal.
std::string sha256(std::string_view bytes);

/// Of a file, or of the names and contents of a folder's files. Each path is read once in a process.
std::string sha256_of_path(const std::filesystem::path& path);

}  // namespace steinlab
