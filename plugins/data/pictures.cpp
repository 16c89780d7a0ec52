#include "pictures.hpp"

#include <steinlab/simd.hpp>

namespace steinlab {
namespace {

/// For each pixel of one axis of the result, the weights of a run of the source's pixels.
struct Taps {
    std::vector<Index> first;
    Matrix<float> weights;

    void fit(Index source, Index resized, Index kept) {
        const double scale = static_cast<double>(source) / static_cast<double>(resized);
        const double reach = std::max(scale, 1.0);
        const Index width = source == resized ? 1 : std::min(source, 2 * static_cast<Index>(std::ceil(reach)));
        const auto margin = static_cast<Index>(std::nearbyint(static_cast<double>(resized - kept) / 2));
        first.assign(kept, 0);
        std::ranges::fill(weights.resize(kept, width).flat(), 0.0F);
        for (Index i = std::max<Index>(-margin, 0); i < std::min(kept, resized - margin); ++i) {
            const double centre = (static_cast<double>(i + margin) + 0.5) * scale;
            first[i] = std::clamp<Index>(static_cast<Index>(std::floor(centre - reach + 0.5)), 0, source - width);
            float total = 0;
            for (Index t = 0; t < width; ++t) {
                total += weights(i, t) = static_cast<float>(
                    std::max(0.0, 1 - std::abs(static_cast<double>(first[i] + t) + 0.5 - centre) / reach));
            }
            for (float& weight : weights.row(i)) weight /= total;
        }
    }
};

}  // namespace

void Framing::apply(const Picture& picture, Index channels, float* out) const {
    const auto [height, width] = picture.extent;
    Extent resized = picture.extent;
    if (resize.size() == 2) resized = {resize[0], resize[1]};
    if (resize.size() == 1)
        resized = {resize[0] * height / std::min(height, width), resize[0] * width / std::min(height, width)};
    const std::uint8_t* bytes = picture.bytes;
    if (resized == picture.extent && extent == picture.extent && channels == picture.channels) {
        return vector_for(height * width * channels, [=](Index e) { out[e] = bytes[e]; });
    }

    thread_local Taps down, across;
    thread_local Matrix<float> scratch;
    down.fit(height, resized[0], extent[0]);
    across.fit(width, resized[1], extent[1]);
    const Index own = picture.channels;
    float* line = scratch.resize(width, own).data;
    for (Index i = 0; i < extent[0]; ++i) {
        std::ranges::fill(scratch.flat(), 0.0F);
        vector_for(down.weights.cols, width * own,
                   [=, weights = &down.weights(i, 0), rows = bytes + down.first[i] * width * own, size = width * own](
                       Index t, Index e) { line[e] += weights[t] * rows[t * size + e]; });
        for (Index j = 0; j < extent[1]; ++j) {
            std::array<float, 3> pixel{};
            for (Index t = 0; t < across.weights.cols; ++t) {
                for (Index c = 0; c < 3; ++c)
                    pixel[c] += across.weights(j, t) * line[(across.first[j] + t) * own + (own == 3 ? c : 0)];
            }
            if (channels == 1 && own == 3) pixel[0] = 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];
            out = std::copy_n(pixel.begin(), channels, out);
        }
    }
}

}  // namespace steinlab
