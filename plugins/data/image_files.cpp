#include "image_files.hpp"

#include <steinlab/errors.hpp>
#include <steinlab/files.hpp>
#include <steinlab/tensors.hpp>

#include <fmt/format.h>
#include <png.h>
#include <turbojpeg.h>
#include <boost/algorithm/string/case_conv.hpp>

#include <memory>

namespace steinlab {
namespace {

namespace fs = std::filesystem;

InputError fault(const fs::path& path, std::string_view cause) {
    return InputError{fmt::format("{}: {}.", path.string(), cause)};
}

unsigned byte_at(const Buffer<char>& bytes, std::size_t place) {
    return static_cast<unsigned char>(bytes[place]);
}

/// The extents in the header of an IDX file of bytes; none if it is no such file.
Shape idx_shape(const Buffer<char>& bytes) {
    if (bytes.size() < 4 || bytes[0] != 0 || bytes[1] != 0 || bytes[2] != 8 || bytes[3] < 1 || bytes[3] > 4) return {};
    Shape shape(bytes[3]);
    if (bytes.size() < 4 + 4 * shape.size()) return {};
    for (std::size_t i = 0; i < 4 * shape.size(); ++i) shape[i / 4] = shape[i / 4] << 8 | byte_at(bytes, 4 + i);
    return shape;
}

/// Where the data begin, if the file has the length that its header promises.
std::optional<Index> idx_offset(const Buffer<char>& bytes, const Shape& shape) {
    const Index offset = 4 + 4 * std::ssize(shape);
    const Index each = shape.empty() ? 0 : checked_count({shape.begin() + 1, shape.end()}).value_or(0);
    return each > 0 && shape[0] > 0 && each * shape[0] == std::ssize(bytes) - offset ? std::optional(offset)
                                                                                     : std::nullopt;
}

std::vector<std::string> read_labels(const fs::path& path, Index count) {
    const Buffer<char> bytes = read_bytes(path);
    const Shape shape = idx_shape(bytes);
    if (shape.size() != 1) throw fault(path, "this is not an IDX file of labels");
    if (!idx_offset(bytes, shape))
        throw fault(path, fmt::format("its header promises {} labels, and it holds {}", shape[0], bytes.size() - 8));
    if (shape[0] != count) throw fault(path, fmt::format("it has {} labels for {} images", shape[0], count));
    std::vector<std::string> labels(count);
    for (Index i = 0; i < count; ++i) labels[i] = std::to_string(byte_at(bytes, 8 + i));
    return labels;
}

/// A record is one label (CIFAR-10) or a coarse and a fine one (CIFAR-100), then a red, a green and a blue plane.
ImageSet from_cifar(const Buffer<char>& bytes, Index label_bytes) {
    constexpr Index plane = 1024;
    const Index record = label_bytes + 3 * plane;
    ImageSet set{{32, 32}, 3, {}, 0, std::ssize(bytes) / record, {}};
    set.bytes.resize(set.count * 3 * plane);
    for (Index i = 0; i < set.count; ++i) {
        set.labels.push_back(std::to_string(byte_at(bytes, i * record + label_bytes - 1)));
        for (Index e = 0; e < 3 * plane; ++e)
            set.bytes[i * 3 * plane + e] = bytes[i * record + label_bytes + e % 3 * plane + e / 3];
    }
    return set;
}

ImageSet blank_picture(const fs::path& path, Index height, Index width, Index channels) {
    constexpr Index most_pixels = 200'000'000;
    if (height * width > most_pixels) throw fault(path, "it has more than the limit of 200 million pixels");
    return {{height, width}, 3, Buffer<char>(height * width * channels), 0, 1, {}};
}

ImageSet from_png(const Buffer<char>& bytes, const fs::path& path) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    const std::unique_ptr<png_image, decltype(&png_image_free)> cleanup(&image, png_image_free);
    if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0)
        throw fault(path, fmt::format("the PNG is damaged: {}", image.message));
    image.format = PNG_FORMAT_RGBA;
    image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    ImageSet set = blank_picture(path, image.height, image.width, 4);
    if (png_image_finish_read(&image, nullptr, set.bytes.data(), 0, nullptr) == 0)
        throw fault(path, fmt::format("the PNG is damaged: {}", image.message));
    // Transparency is ignored, as the usual training pipelines do.
    for (Index e = 0; e < set.extent[0] * set.extent[1] * 3; ++e) set.bytes[e] = set.bytes[e + e / 3];
    return set;
}

ImageSet from_jpeg(const Buffer<char>& bytes, const fs::path& path) {
    const std::unique_ptr<void, decltype(&tjDestroy)> decoder(tjInitDecompress(), tjDestroy);
    const auto check = [&](int status) {
        if (status != 0)
            throw fault(path, fmt::format("this is not a whole PNG or JPEG image: {}", tjGetErrorStr2(decoder.get())));
    };
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    int width = 0, height = 0, sampling = 0, space = 0;
    check(tjDecompressHeader3(decoder.get(), data, bytes.size(), &width, &height, &sampling, &space));
    if (width < 1 || height < 1) throw fault(path, "this is not a whole PNG or JPEG image");
    ImageSet set = blank_picture(path, height, width, 3);
    check(tjDecompress2(decoder.get(), data, bytes.size(), reinterpret_cast<unsigned char*>(set.bytes.data()), width, 0,
                        height, TJPF_RGB, TJFLAG_ACCURATEDCT));
    return set;
}

}  // namespace

ImageSet read_packed_images(const fs::path& path, const fs::path& labels) {
    Buffer<char> bytes = read_bytes(path);
    const Shape shape = idx_shape(bytes);
    const auto offset = idx_offset(bytes, shape);
    if (offset && (shape.size() == 3 || (shape.size() == 4 && (shape[3] == 1 || shape[3] == 3)))) {
        return {{shape[1], shape[2]},
                shape.size() == 4 ? shape[3] : 1,
                std::move(bytes),
                *offset,
                shape[0],
                labels.empty() ? std::vector<std::string>() : read_labels(labels, shape[0])};
    }
    if (offset) throw fault(path, "this IDX file holds no images. Is it the labels?");
    if (shape.size() > 1) {
        throw fault(
            path,
            fmt::format("its header promises {} images of {}×{}, which does not fit its {} bytes. It may be cut short",
                        shape[0], shape[1], shape[std::min<std::size_t>(2, shape.size() - 1)], bytes.size()));
    }
    for (const Index label_bytes : {1, 2}) {
        if (bytes.empty() || std::ssize(bytes) % (label_bytes + 3072) != 0) continue;
        if (!labels.empty()) throw fault(path, "a CIFAR file holds its own labels, so leave out the file of labels");
        return from_cifar(bytes, label_bytes);
    }
    throw fault(path, "this is neither an IDX file of bytes nor a whole number of CIFAR records");
}

ImageSet read_picture(const fs::path& path) {
    const Buffer<char> bytes = read_bytes(path);
    // The contents decide, as a file's ending is often wrong.
    return std::string_view(bytes.data(), bytes.size()).starts_with("\x89PNG") ? from_png(bytes, path)
                                                                               : from_jpeg(bytes, path);
}

bool is_picture(const fs::path& path) {
    const std::string ending = boost::to_lower_copy(path.extension().string());
    return ending == ".png" || ending == ".jpg" || ending == ".jpeg";
}

std::vector<PictureFile> list_pictures(const fs::path& folder) {
    static const std::vector<std::string> other_images{".bmp",  ".gif",  ".tif", ".tiff",
                                                       ".webp", ".heic", ".ppm", ".pgm"};
    std::vector<PictureFile> files;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
         entry != end; ++entry) {
        const fs::path& path = entry->path();
        const std::string name = path.filename();
        if (name.starts_with('.') || name == "__MACOSX") {
            entry.disable_recursion_pending();
        } else if (entry.depth() > 16) {
            throw fault(path, "folders are nested more than 16 deep");
        } else if (is_picture(path) && !entry->is_directory()) {
            files.push_back({path, entry.depth() == 0 ? "" : path.lexically_relative(folder).begin()->string()});
        } else if (std::ranges::count(other_images, boost::to_lower_copy(path.extension().string())) > 0) {
            throw fault(path, "only PNG and JPEG images can be read. Convert it, or move it out of the folder");
        }
    }
    if (files.empty()) throw fault(folder, "there are no PNG or JPEG images in it");
    std::ranges::sort(files, {}, &PictureFile::path);
    return files;
}

}  // namespace steinlab
