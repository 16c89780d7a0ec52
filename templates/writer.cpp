#include <steinlab/writer.hpp>

namespace {

using namespace steinlab;

/// Every run of chains calls every writer that it finds.
struct Mine final : Writer {
    std::string file() const override { return "example.f64"; }

    std::string encode(const Draws& /*draws*/, View<const double> values,
                       std::span<const std::string> /*names*/) const override {
        return {reinterpret_cast<const char*>(values.data), values.flat().size_bytes()};
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "The draws as raw numbers");
