// The formats that images come in. Every fault is an InputError that names the file.
#pragma once

#include "pictures.hpp"

#include <filesystem>
#include <string>

namespace steinlab {

/// Images of one size.
struct ImageSet {
    Extent extent{};
    Index channels = 0;
    /// From `offset` on, one image after the other.
    Buffer<char> bytes;
    Index offset = 0;
    Index count = 0;
    /// Empty if there are none.
    std::vector<std::string> labels;

    Picture at(Index i) const {
        return {reinterpret_cast<const std::uint8_t*>(&bytes[offset + i * extent[0] * extent[1] * channels]), extent,
                channels};
    }
};

/// An IDX file, with its labels in another one if `labels` is given, or a CIFAR binary file. Either may be gzipped.
ImageSet read_packed_images(const std::filesystem::path& path, const std::filesystem::path& labels);

/// One PNG or JPEG file, in colour.
ImageSet read_picture(const std::filesystem::path& path);

bool is_picture(const std::filesystem::path& path);

struct PictureFile {
    std::filesystem::path path;
    /// The subfolder that it is in; empty for a file at the top.
    std::string label;
};

/// The pictures in and below a folder, in the order of their paths. Hidden files and other kinds are passed over.
std::vector<PictureFile> list_pictures(const std::filesystem::path& folder);

}  // namespace steinlab
