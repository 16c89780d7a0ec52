// Task embeddings, and the distances between them (docs/methods.md).
#pragma once

#include <steinlab/view.hpp>

#include <filesystem>
#include <string>

namespace steinlab {

struct Embedding {
    std::string label;
    std::string probe;
    /// By filter.
    std::vector<std::string> layers{};
    std::vector<double> precision{};
    std::vector<double> scale{};

    bool is_comparable(const Embedding& other) const { return probe == other.probe && layers == other.layers; }
    /// Fills in the filters from an embedding.csv.
    void read(const std::filesystem::path& file);
};

/// The first is the default.
const std::vector<std::string>& distance_names();

struct Distances {
    /// Embeddings of different probes or layers are an InputError.
    Distances(std::span<const Embedding> embeddings, std::string distance_name);

    std::string name;
    std::vector<std::string> labels;
    /// Element (i, j) is the distance from i to j.
    Matrix<double> values;
};

/// Average-linkage clustering. Clusters below n are the items, and cluster n + k is made by merge k.
struct Merge {
    Index first;
    Index second;
    double height;
};
std::vector<Merge> cluster(View<const double> distances);

}  // namespace steinlab
