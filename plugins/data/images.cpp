#include "image_files.hpp"
#include "split.hpp"

#include <steinlab/files.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/simd.hpp>

#include <fmt/ranges.h>

#include <map>

namespace {

using namespace steinlab;
namespace fs = std::filesystem;

/// The images of `path`, then those of `test_path`. They stay bytes until they are gathered.
class Images final : public Data {
public:
    void declare(Options& options) override {
        options
            .add("path", path_,
                 "An IDX or CIFAR binary file, or a folder with a subfolder of PNG or JPEG files for each class")
            .required();
        options.add("labels", labels_, "For an IDX file: the one with its labels").training_only();
        options.add("test_path", test_path_, "Test images, in place of a split").training_only();
        options.add("test_labels", test_labels_, "Their labels").training_only();
        options.add("classes", classes_, "Keeps only these classes, in this order").training_only();
        options
            .add("limit", limit_,
                 "Keeps this many images of path: the first of a file, or the first of each class in a folder")
            .at_least(1)
            .training_only();
        options.add("resize", resize_, "The shorter side, or height and width; by default what the model needs")
            .at_least(1)
            .at_most(8192);
        options.add("crop", crop_, "Cuts this square, or height and width, from the middle").at_least(1).at_most(8192);
        options.add("channels", channels_, "1 or 3; by default what the model needs, or else what the images have")
            .at_least(1)
            .at_most(3);
        options.add("mean", mean_,
                    "Subtracted from pixels in [0, 1]: one value, or one for each channel; by default 0");
        options.add("sd", sd_, "Divides them next; by default 1").positive();
        split_.declare(options);
    }

    void load(const Demand& demand, Random random) override {
        if (demand.response == Demand::Response::number) refuse("", "gives classes, and the model needs a number.");
        if (!test_path_.empty() && (split_.test_fraction.value_or(0) > 0 || !split_.test_rows.empty()))
            refuse("test_path", "cannot be given together with a split.");
        const Layout expected = demand.inputs.value_or(Layout());
        is_predicting_ = demand.is_predicting;
        choose_framing(expected);
        std::vector<Index> rows = read(path_, labels_, "labels", limit_.value_or(0));
        const Index first_test = std::ssize(row_labels_);
        if (!test_path_.empty()) {
            test_rows = read(test_path_, test_labels_, "test_labels", 0);
            training_rows = rows;
            split_.hold_out_validation(*this, first_test, random);
        } else if (is_predicting_) {
            test_rows = rows;
        } else {
            split_.apply(*this, rows, first_test, random);
        }
        choose_channels(expected);
        responses.resize(row_labels_.size());
        layout.response.column = "class";
        layout.classes = expected.classes;
        if (!is_predicting_) encode_classes(rows, demand.response);
    }

    void gather(std::span<const Index> rows, View<float> inputs) const override {
        for (Index i = 0; i < inputs.rows; ++i) write(rows[i], &inputs(i, 0));
    }

    void gather(std::span<const Index> rows, View<double> inputs) const override {
        thread_local Matrix<float> image;
        for (Index i = 0; i < inputs.rows; ++i) {
            write(rows[i], image.resize(1, inputs.cols).data);
            std::ranges::copy(image.flat(), &inputs(i, 0));
        }
    }

private:
    struct Source {
        std::shared_ptr<const ImageSet> set;
        /// Pictures from files are framed as they are read, since they may be huge.
        bool is_framed;
    };

    void write(Index row, float* out) const {
        const bool is_second = row >= sources_[0].set->count;
        const Source& source = sources_[is_second ? 1 : 0];
        const Framing as_it_is{{}, framing_.extent};
        (source.is_framed ? as_it_is : framing_)
            .apply(source.set->at(is_second ? row - sources_[0].set->count : row), *channels_, out);
        vector_for(framing_.extent[0], factors_.cols,
                   [=, factor = &factors_(0, 0), offset = &factors_(1, 0), width = factors_.cols](Index y, Index e) {
                       out[y * width + e] = out[y * width + e] * factor[e] + offset[e];
                   });
    }

    void choose_framing(const Layout& expected) {
        if (resize_.size() > 2) refuse("resize", "must be one number or two.");
        if (crop_.size() > 2) refuse("crop", "must be one number or two.");
        const bool is_sized = expected.shape.size() == 3 && expected.shape[0] > 0 && expected.shape[1] > 0;
        if (resize_.empty() && crop_.empty() && is_sized) {
            if (std::max(expected.shape[0], expected.shape[1]) > 8192)
                refuse("resize", "is needed, as the model asks for more than 8192 pixels a side.");
            resize_ = {static_cast<int>(expected.shape[0]), static_cast<int>(expected.shape[1])};
        }
        const std::vector<int>& size = crop_.empty() ? resize_ : crop_;
        framing_ = {resize_, size.empty() ? Extent() : Extent{size.front(), size.back()}};
        is_size_open_ = size.empty();
    }

    /// Without a size from the recipe or the model, all images must have the first one's.
    void require_size(const ImageSet& set, const fs::path& path) const {
        if (!is_size_open_ || set.extent == framing_.extent) return;
        throw InputError(fmt::format("{}: this is {}×{}, and earlier images are {}×{}. Set data.resize.", path.string(),
                                     set.extent[0], set.extent[1], framing_.extent[0], framing_.extent[1]));
    }

    bool is_wanted(const std::string& label) const {
        return classes_.empty() || std::ranges::count(classes_, label, label_text) > 0;
    }

    /// Adds a source, and returns those of its rows that are in use.
    std::vector<Index> read(const fs::path& path, const fs::path& labels, const char* labels_option, Index limit) {
        const bool are_files = is_directory(path) || is_picture(path);
        if (are_files && !labels.empty())
            refuse(labels_option, "is for IDX files. In a folder, the subfolders are the classes.");
        const auto held = are_files ? read_files(path, limit)
                                    : shared(
                                          path.string() + '\n' + labels.string(),
                                          [&] { return read_packed_images(path, labels); }, bytes_of);
        const ImageSet& set = *held;
        if (set.labels.empty() && !is_predicting_)
            refuse(labels_option, "is missing: an IDX file has its labels in another one.");
        if (framing_.extent[0] == 0) framing_.extent = set.extent;
        require_size(set, path);
        std::vector<Index> rows;
        for (const std::string& label : set.labels.empty() ? std::vector<std::string>(set.count) : set.labels) {
            if (is_wanted(label) && (limit == 0 || std::ssize(rows) < limit)) rows.push_back(std::ssize(row_labels_));
            row_labels_.push_back(label);
        }
        sources_.push_back({held, are_files});
        return rows;
    }

    static Index bytes_of(const ImageSet& images) { return std::ssize(images.bytes); }

    std::shared_ptr<const ImageSet> read_files(const fs::path& path, Index limit) {
        std::vector<PictureFile> files =
            is_directory(path) ? list_pictures(path) : std::vector(1, PictureFile{path, ""});
        for (const PictureFile& file : files) {
            if (file.label.empty() && !is_predicting_)
                throw InputError(
                    fmt::format("{}: this image is in no subfolder, so it has no class.", file.path.string()));
        }
        std::erase_if(files, [&](const PictureFile& file) { return !is_wanted(file.label); });
        if (files.empty()) refuse("classes", fmt::format("names no subfolder of {}.", path.string()));
        if (limit > 0 && limit < std::ssize(files)) keep_evenly(files, limit);
        if (framing_.extent[0] == 0) framing_.extent = read_picture(files[0].path).extent;

        std::string key = fmt::format("{}\n{} {} {} {}", path.string(), fmt::join(resize_, ","), framing_.extent[0],
                                      framing_.extent[1], is_size_open_);
        row_names.resize(row_labels_.size());
        for (const PictureFile& file : files) {
            row_names.push_back(file.path == path ? path.filename() : file.path.lexically_relative(path));
            key.append("\n").append(row_names.back());
        }
        return shared(
            key, [&] { return decode(files); }, bytes_of);
    }

    ImageSet decode(const std::vector<PictureFile>& files) const {
        const Index size = framing_.extent[0] * framing_.extent[1] * 3;
        if (size > max_file_bytes / std::ssize(files))
            refuse("path", "holds more than the limit of 8 GB of pixels. Set data.resize or data.limit.");
        ImageSet set{framing_.extent, 3, Buffer<char>(size * std::ssize(files)), 0, std::ssize(files), {}};
        parallel_for(set.count, [&](Index i) {
            thread_local Matrix<float> framed;
            const ImageSet picture = read_picture(files[i].path);
            require_size(picture, files[i].path);
            framing_.apply(picture.at(0), 3, framed.resize(1, size).data);
            vector_for(size, [to = &set.bytes[i * size], from = framed.data](Index e) {
                to[e] = static_cast<char>(static_cast<int>(std::rint(from[e])));
            });
        });
        for (const PictureFile& file : files) set.labels.push_back(file.label);
        return set;
    }

    static void keep_evenly(std::vector<PictureFile>& files, Index limit) {
        std::map<std::string, Index> seen;
        std::multimap<Index, PictureFile> by_rank;
        for (const PictureFile& file : files) by_rank.emplace(seen[file.label]++, file);
        files.clear();
        for (auto entry = by_rank.begin(); std::ssize(files) < limit; ++entry) files.push_back(entry->second);
        std::ranges::sort(files, {}, &PictureFile::path);
    }

    static bool has_colour(const Source& source) {
        const Buffer<char>& bytes = source.set->bytes;
        for (std::size_t e = source.set->offset; source.set->channels == 3 && e < bytes.size(); e += 3) {
            if (bytes[e] != bytes[e + 1] || bytes[e] != bytes[e + 2]) return true;
        }
        return false;
    }

    void choose_channels(const Layout& expected) {
        if (!channels_)
            channels_ = expected.shape.size() == 3 && expected.shape[2] > 0 ? static_cast<int>(expected.shape[2])
                        : has_colour(sources_[0])                           ? 3
                                                                            : 1;
        if (channels_ != 1 && channels_ != 3)
            refuse("channels",
                   fmt::format("must be 1 or 3, not {}. Is the model's input channels × height × width?", *channels_));
        layout.shape = {framing_.extent[0], framing_.extent[1], *channels_};
        const auto scaling = [&](const char* option, std::vector<double>& values, double Feature::*member) {
            if (values.empty()) {
                for (const Feature& channel : expected.channels) values.push_back(channel.*member);
            }
            if (values.empty()) values = {Feature().*member};
            const std::vector<double> each = per_coordinate(option, values, *channels_);
            layout.channels.resize(*channels_);
            for (int c = 0; c < *channels_; ++c) layout.channels[c].*member = each[c];
        };
        scaling("mean", mean_, &Feature::centre);
        scaling("sd", sd_, &Feature::scale);
        factors_.resize(2, framing_.extent[1] * *channels_);
        for (Index e = 0; e < factors_.cols; ++e) {
            const Feature& channel = layout.channels[e % *channels_];
            factors_(0, e) = static_cast<float>(1 / (255 * channel.scale));
            factors_(1, e) = static_cast<float>(-channel.centre / channel.scale);
        }
    }

    /// The classes are those of the whole of `path`, so that a limit or a split cannot renumber them.
    void encode_classes(std::span<const Index> rows, Demand::Response wanted) {
        std::vector<std::string> found = sources_[0].set->labels;
        const auto order = [](const std::string& label) {  // 2 before 10
            return std::pair(
                label.find_first_not_of("0123456789") == std::string::npos ? label.size() : label.max_size(),
                std::string_view(label));
        };
        std::ranges::sort(found, {}, order);
        found.erase(std::unique(found.begin(), found.end()), found.end());
        layout.classes = classes_.empty() ? found : std::vector<std::string>();
        for (const NumberOrText& label : classes_) {
            const std::string text = label_text(label);
            if (std::ranges::count(found, text) == 0)
                refuse("classes", fmt::format(R"(does not fit the images: none has the class "{}".{})", text,
                                              suggest(text, found)));
            if (std::ranges::count(layout.classes, text) > 0) refuse("classes", "names a class twice.");
            layout.classes.push_back(text);
        }
        if (layout.classes.size() < 2 || (wanted == Demand::Response::binary && layout.classes.size() != 2)) {
            refuse("classes",
                   fmt::format("must leave {} classes, and there are {}.",
                               wanted == Demand::Response::binary ? "two" : "two or more", layout.classes.size()));
        }
        std::map<std::string, double> codes;
        for (const std::string& name : layout.classes) codes.emplace(name, codes.size());
        for (const std::span<const Index> part : {rows, std::span<const Index>(test_rows)}) {
            for (const Index row : part) {
                if (!codes.contains(row_labels_[row]))
                    refuse("test_path", fmt::format(R"(has the class "{}", which path has not.)", row_labels_[row]));
                responses[row] = codes[row_labels_[row]];
            }
        }
    }

    fs::path path_, labels_, test_path_, test_labels_;
    std::vector<NumberOrText> classes_;
    std::optional<int> limit_, channels_;
    std::vector<int> resize_, crop_;
    std::vector<double> mean_, sd_;
    Split split_;

    bool is_predicting_ = false;
    bool is_size_open_ = false;
    Framing framing_;
    std::vector<Source> sources_;
    std::vector<std::string> row_labels_;
    /// For one row of an image: each number's factor, and its offset.
    Matrix<float> factors_;
};

}  // namespace

STEINLAB_PLUGIN(Images, "images", "Images with classes: IDX, CIFAR binary, or folders of PNG and JPEG files");
