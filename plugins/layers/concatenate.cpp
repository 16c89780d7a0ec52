#include <steinlab/layer.hpp>

#include <fmt/format.h>

namespace {

using namespace steinlab;

struct Concatenate final : Layer {
    Shape connect(std::span<const Shape> shapes) override {
        Shape output = shapes[0];
        output.back() = 0;
        for (const Shape& shape : shapes) {
            if (!std::equal(shape.begin(), shape.end() - 1, output.begin(), output.end() - 1)) {
                refuse("inputs", fmt::format("may differ only in their channels, unlike {} and {}.",
                                             shape_text(shapes[0]), shape_text(shape)));
            }
            output.back() += shape.back();
        }
        channels = output.back();
        return output;
    }

    void forward(const Pass& pass) const override {
        for_each_run(pass, [&](std::size_t k, Index own, Index joined, Index size) {
            std::copy_n(pass.inputs[k].data + own, size, pass.output.data + joined);
        });
    }

    void backward(const Pass& pass, const Gradients& gradients) const override {
        for_each_run(pass, [&](std::size_t k, Index own, Index joined, Index size) {
            if (!gradients.inputs[k].empty())
                std::copy_n(gradients.output.data + joined, size, gradients.inputs[k].data + own);
        });
    }

private:
    /// Calls `visit(input, place in it, place in the output, channels)` for each pixel of each input.
    template <class Visit>
    void for_each_run(const Pass& pass, Visit visit) const {
        const Index pixels = pass.output.size() / channels;
        Index offset = 0;
        for (std::size_t k = 0; k < pass.inputs.size(); ++k) {
            const Index size = pass.inputs[k].size() / pixels;
            for (Index p = 0; p < pixels; ++p) visit(k, p * size, p * channels + offset, size);
            offset += size;
        }
    }

    Index channels = 0;
};

}  // namespace

STEINLAB_PLUGIN(Concatenate, "concatenate", "The channels of several layers side by side");
