#pragma once

#include <steinlab/view.hpp>

#include <filesystem>
#include <string>

namespace steinlab {

/// The most that one input file may hold, after unpacking, if that is below a quarter of the memory.
inline constexpr Index max_file_bytes = Index{8} << 30;

/// A whole file, unpacked if it is gzipped. A missing, damaged or oversized one is an InputError.
STEINLAB_API Buffer<char> read_bytes(const std::filesystem::path& path, Index limit = max_file_bytes);

/// The same for text, converted to UTF-8 from `encoding`. A byte-order mark overrides that and is dropped.
STEINLAB_API Buffer<char> read_text(const std::filesystem::path& path, const std::string& encoding = "utf-8",
                                    Index limit = max_file_bytes);

/// An InputError unless the file is a whole shared library.
STEINLAB_API void require_library(const std::filesystem::path& path);

}  // namespace steinlab
