#include "embedding.hpp"

#include <steinlab/errors.hpp>
#include <steinlab/parallel.hpp>
#include <steinlab/table.hpp>

#include <fmt/format.h>

#include <cmath>
#include <numeric>

namespace steinlab {
namespace {

/// Formulas over the filters of two embeddings.
struct Pair {
    const Embedding& first;
    const Embedding& second;

    template <class Term>
    double sum(Term term) const {
        double total = 0;
        for (std::size_t f = 0; f < first.precision.size(); ++f) total += term(f);
        return total;
    }

    template <class Term>
    double mean(Term term) const {
        return sum(term) / static_cast<double>(first.precision.size());
    }

    /// 1 − cos between the vectors `value(first, f)` and `value(second, f)`.
    template <class Value>
    double cosine(Value value) const {
        const auto dot = [&](const Embedding& a, const Embedding& b) {
            return sum([&](std::size_t f) { return value(a, f) * value(b, f); });
        };
        const double lengths = std::sqrt(dot(first, first)) * std::sqrt(dot(second, second));
        return lengths > 0 ? std::max(0.0, 1 - dot(first, second) / lengths) : 0;
    }

    /// The sum of `divergence(v₀, v₁)` over the filters.
    template <class Divergence>
    double total(Divergence divergence) const {
        return sum([&](std::size_t f) { return divergence(variance(first, f), variance(second, f)); });
    }

    double share(const Embedding& e, std::size_t f) const {
        return e.precision[f] / (first.precision[f] + second.precision[f] + 1e-8);
    }
    /// A filter that no example reaches has a Fisher information of 0.
    static double variance(const Embedding& e, std::size_t f) {
        return 1 / (e.precision[f] > 0 ? e.precision[f] : 1e-8);
    }
};

double kl(double v, double other) {
    return (v / other - 1 - std::log(v / other)) / 2;
}

double distance(const Pair& pair, const std::string& name) {
    if (name == "cosine") return pair.cosine([&](const Embedding& e, std::size_t f) { return pair.share(e, f); });
    if (name == "normalized_cosine")
        return pair.cosine([](const Embedding& e, std::size_t f) { return Pair::variance(e, f) * e.scale[f]; });
    if (name == "correlation") {
        const auto centre = [&](const Embedding& e) {
            return pair.mean([&](std::size_t f) { return Pair::variance(e, f); });
        };
        return pair.cosine([&, a = centre(pair.first), b = centre(pair.second)](const Embedding& e, std::size_t f) {
            return Pair::variance(e, f) - (&e == &pair.first ? a : b);
        });
    }
    if (name == "kl") return pair.total([](double a, double b) { return std::max(kl(a, b), kl(b, a)); });
    if (name == "asymmetric_kl") return pair.total(kl);
    if (name == "jsd") {
        return pair.total([](double a, double b) { return (kl(a, (a + b) / 2) + kl(b, (a + b) / 2)) / 2; }) /
               static_cast<double>(pair.first.precision.size());
    }
    return std::log(2) + pair.mean([&](std::size_t f) {
        const double a = pair.share(pair.first, f);
        return a > 0 && a < 1 ? a * std::log(a) + (1 - a) * std::log1p(-a) : 0;
    });
}

}  // namespace

void Embedding::read(const std::filesystem::path& file) {
    const Table table = read_table(file, {",", ".", true, 0});
    if (table.names != std::vector<std::string>{"layer", "filter", "precision", "scale"}) {
        throw InputError(fmt::format("{}: the columns must be layer, filter, precision and scale.", file.string()));
    }
    for (Index i = 0; i < table.cells.rows; ++i) {
        for (const Index k : {2, 3}) {
            if (!(table.cells(i, k) >= 0))
                throw InputError(fmt::format("{} must hold a number that is not negative.", table.locate(i, k)));
        }
        layers.push_back(table.text(i, 0));
        precision.push_back(table.cells(i, 2));
        scale.push_back(table.cells(i, 3));
    }
}

const std::vector<std::string>& distance_names() {
    static const std::vector<std::string> names{
        "cosine", "normalized_cosine", "correlation", "kl", "asymmetric_kl", "jsd", "entropy"};
    return names;
}

Distances::Distances(std::span<const Embedding> embeddings, std::string distance_name)
    : name(std::move(distance_name)), values(std::ssize(embeddings), std::ssize(embeddings)) {
    for (const Embedding& other : embeddings) {
        labels.push_back(other.label);
        const Embedding& first = embeddings[0];
        if (other.is_comparable(first)) continue;
        throw InputError(fmt::format(
            "{} and {} cannot be compared: {}.", first.label, other.label,
            other.probe == first.probe
                ? "they measure different layers"
                : fmt::format("they come from different probes or methods ({} and {})", first.probe, other.probe)));
    }
    parallel_for(values.rows, [&](Index i) {
        for (Index j = 0; j < values.cols; ++j)
            values(i, j) = i == j ? 0 : distance({embeddings[i], embeddings[j]}, name);
    });
}

std::vector<Merge> cluster(View<const double> distances) {
    const Index n = distances.rows;
    Matrix<double> between(n, n);
    for (Index e = 0; e < n * n; ++e) between.data[e] = (distances(e / n, e % n) + distances(e % n, e / n)) / 2;
    std::vector<Index> open(n);  // rows of `between` that still stand for a cluster
    std::iota(open.begin(), open.end(), 0);
    std::vector<Index> names = open;
    std::vector<double> sizes(n, 1);
    std::vector<Merge> merges;
    while (open.size() > 1) {
        Index a = open[0];
        Index b = open[1];
        for (const Index i : open) {
            for (const Index j : open) {
                if (i < j && between(i, j) < between(a, b)) std::tie(a, b) = std::pair(i, j);
            }
        }
        merges.push_back({names[a], names[b], between(a, b)});
        for (const Index k : open)
            between(a, k) = between(k, a) =
                (sizes[a] * between(a, k) + sizes[b] * between(b, k)) / (sizes[a] + sizes[b]);
        sizes[a] += sizes[b];
        names[a] = n + std::ssize(merges) - 1;
        std::erase(open, b);
    }
    return merges;
}

}  // namespace steinlab
