#pragma once

#include "lab.hpp"

namespace steinlab::testing {

/// A network with weights, outside any run.
struct Bench {
    /// `settings` are the layers as a recipe would write them.
    Bench(const Shape& input, const Words& settings);

    /// Call after changing the weights.
    void pack() { network.pack(weights, packed.flat()); }
    std::span<float> part(const std::string& name, std::vector<float>& from) const;
    std::span<float> part(const std::string& name) { return part(name, weights); }

    /// With `noise` as ε, repeated as often as needed; without, the noise is off.
    Matrix<float> forward(View<const float> input, std::vector<float> noise = {}, bool training = false);
    /// The compression loss of all layers, whose gradient times `factor` is added to `gradient`.
    double compression(float factor = 0);

    Network network;
    std::vector<float> weights, gradient;
    Matrix<float> packed;
    Network::Tape tape;

private:
    Noise noise_;
};

/// The bytes of an IDX file.
std::string idx_file(const Shape& shape, const std::string& bytes);

/// A recipe for `count` 8×8 images in each of three classes, which differ in where a bright bar lies.
std::string bars_recipe(const Scratch& scratch, int count = 60);

/// A column of CSV text.
std::vector<double> csv_column(const std::string& text, const std::string& name);

}  // namespace steinlab::testing
