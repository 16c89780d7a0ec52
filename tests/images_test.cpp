#include "support/networks.hpp"

#include <png.h>
#include <turbojpeg.h>

namespace steinlab::testing {
namespace {

std::shared_ptr<Data> load(const Scratch& scratch, const std::string& path, const std::string& options = "",
                           const Demand& demand = {}) {
    auto data = make<Data>("{ type = 'images', path = '" + (scratch.path / path).string() + "'" + options + " }");
    data->load(demand, Random());
    return data;
}

/// An image's numbers, times 255.
std::vector<double> pixels(const Data& data, Index row) {
    std::vector<double> values(element_count(data.layout.shape));
    data.gather(std::array{row}, View(values.data(), 1, std::ssize(values)));
    for (double& value : values) value = std::round(value * 255'000) / 1000;
    return values;
}

std::string png(unsigned width, unsigned height, unsigned format, const std::string& bytes) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = width;
    image.height = height;
    image.format = format;
    std::string file(1000, '\0');
    png_alloc_size_t size = file.size();
    png_image_write_to_memory(&image, file.data(), &size, 0, bytes.data(), 0, nullptr);
    return file.substr(0, size);
}

std::string grey_jpeg(int side, unsigned char level) {
    const std::vector<unsigned char> bytes(static_cast<std::size_t>(side) * side, level);
    tjhandle encoder = tjInitCompress();
    unsigned char* buffer = nullptr;
    unsigned long size = 0;
    tjCompress2(encoder, bytes.data(), side, 0, side, TJPF_GRAY, &buffer, &size, TJSAMP_GRAY, 100, 0);
    std::string file(buffer, buffer + size);
    tjFree(buffer);
    tjDestroy(encoder);
    return file;
}

}  // namespace

TEST_CASE("IDX images are filtered, limited, scaled, resized and cropped") {
    const Scratch scratch;
    scratch.write("i", idx_file({4, 1, 4}, {0, 40, 80, 120, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3}));
    const std::string labels = ", labels = '" + scratch.write("l", idx_file({4}, {10, 5, 2, 10})) + "'";
    CHECK(load(scratch, "i", labels)->layout.classes == Words{"2", "5", "10"});
    const auto some = load(scratch, "i", labels + ", classes = [10, 2], limit = 2");
    CHECK(some->training_rows == std::vector<Index>{0, 2});
    CHECK(some->responses[2] == 1);
    CHECK(pixels(*load(scratch, "i", labels + ", mean = 0.2, sd = 0.5"), 0) == std::vector<double>{-102, -22, 58, 138});
    CHECK(pixels(*load(scratch, "i", labels + ", crop = [1, 2], channels = 3"), 0) ==
          std::vector<double>{40, 40, 40, 80, 80, 80});
    // Pillow's bilinear filter gives these before it rounds.
    CHECK(pixels(*load(scratch, "i", labels + ", resize = [1, 8]"), 0) ==
          std::vector<double>{0, 10, 30, 50, 70, 90, 110, 120});
    CHECK(pixels(*load(scratch, "i", labels + ", resize = [1, 2]"), 0) == std::vector<double>{28.571, 91.429});
    CHECK(load(scratch, "i", labels, {.inputs = Layout{.shape = {6, 7, 3}}})->layout.shape == Shape{6, 7, 3});
}

TEST_CASE("CIFAR records are turned from planes into pixels") {
    const Scratch scratch;
    const std::string planes = std::string(1024, 1) + std::string(1024, 2) + std::string(1024, 3);
    scratch.write("c.bin", '\7' + planes + '\3' + planes);
    const auto data = load(scratch, "c.bin");
    CHECK(data->responses == std::vector<double>{1, 0});
    const std::vector<double> values = pixels(*data, 1);
    CHECK(std::vector(values.begin(), values.begin() + 4) == std::vector<double>{1, 2, 3, 1});
}

TEST_CASE("A folder's subfolders are its classes, whatever the files' sizes, colours and endings") {
    const Scratch scratch;
    scratch.write("f/dog/b.PNG", png(1, 1, PNG_FORMAT_RGBA, {100, 0, 50, 9}));
    scratch.write("f/dog/deeper/a.jpg", png(2, 1, PNG_FORMAT_GRAY, {10, 30}));
    scratch.write("f/cat/c.jpeg", grey_jpeg(16, 77));
    scratch.write("f/cat/.DS_Store", "litter");
    scratch.write("f/cat/._c.jpeg", "litter");
    scratch.write("f/README.txt", "litter");
    const auto data = load(scratch, "f", ", resize = [1, 1]");
    CHECK(data->layout.classes == Words{"cat", "dog"});
    CHECK(data->row_names == Words{"cat/c.jpeg", "dog/b.PNG", "dog/deeper/a.jpg"});
    CHECK(pixels(*data, 0) == std::vector<double>{77, 77, 77});
    CHECK(pixels(*data, 1) == std::vector<double>{100, 0, 50});
    CHECK(pixels(*data, 2) == std::vector<double>{20, 20, 20});
    CHECK(pixels(*load(scratch, "f", ", resize = 1, channels = 1"), 1) == std::vector<double>{35.6});
    CHECK(load(scratch, "f", ", resize = 1, limit = 2")->responses == std::vector<double>{0, 1});
    CHECK_THROWS_WITH(load(scratch, "f"), Contains("Set data.resize"));

    scratch.write("f/cat/c.jpeg", grey_jpeg(64, 77).substr(0, 340));
    CHECK_THROWS_WITH(load(scratch, "f", ", resize = 1"), Contains("c.jpeg: this is not a whole"));
    scratch.write("f/cat/c.jpeg", png(2, 1, PNG_FORMAT_GRAY, {10, 30}).substr(0, 50));
    CHECK_THROWS_WITH(load(scratch, "f", ", resize = 1"), Contains("c.jpeg: the PNG is damaged"));
}

TEST_CASE("The runs of a sweep each get a folder's pictures at their own size") {
    Scratch scratch;
    scratch.write("f/cat/a.png", png(2, 2, PNG_FORMAT_GRAY, {0, 40, 80, 120}));
    scratch.write("f/dog/b.png", png(2, 2, PNG_FORMAT_GRAY, {110, 10, 90, 50}));
    scratch.write("r.toml", R"(data = { type = "images", path = "f", test_path = "f" }
        model = "logistic_regression"
        sampler = { type = "svgd", particles = 3, steps = 5 })");
    const Outcome sweep = scratch.run("r.toml", {"sweep.data.resize=[1, 2]"});
    const Json runs = Json::parse(contents(sweep.folder / "summary.json"))["runs"];
    for (const int size : {1, 2}) {
        const Outcome alone = scratch.run("r.toml", {"data.resize=" + std::to_string(size)});
        CHECK(contents(sweep.folder / runs[size - 1]["folder"].get<std::string>() / "predictions.csv") ==
              contents(alone.folder / "predictions.csv"));
    }
}

TEST_CASE("A cut or inconsistent IDX file is refused") {
    const Scratch scratch;
    const auto attempt = [&](const std::string& images, const std::string& labels) {
        scratch.write("i", images);
        load(scratch, "i", ", labels = '" + scratch.write("l", labels) + "'");
    };
    const std::string images = idx_file({2, 2, 2}, "abcdefgh");
    const std::string labels = idx_file({2}, "ab");
    CHECK_THROWS_WITH(attempt(images.substr(0, 20), labels), Contains("promises 2 images") && Contains("cut short"));
    CHECK_THROWS_WITH(attempt(idx_file({-1, -1, -1}, "x"), labels), Contains("promises 4294967295 images"));
    CHECK_THROWS_WITH(attempt(images, labels.substr(0, 9)), Contains("promises 2 labels"));
    CHECK_THROWS_WITH(attempt(images, idx_file({3}, "abc")), Contains("3 labels for 2 images"));
    CHECK_THROWS_WITH(attempt(labels, images), Contains("Is it the labels?"));
    CHECK_THROWS_WITH(attempt("", labels), Contains("neither an IDX file"));
}

}  // namespace steinlab::testing
