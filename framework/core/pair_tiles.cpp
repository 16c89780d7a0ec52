#include "pair_tiles.hpp"

#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

#include <array>
#include <stdexcept>

namespace steinlab {
namespace {

constexpr Index line = 8;  // doubles in a cache line

Index tile_size(Index count, Index dimension) {
    // Few points in many dimensions make one tile, whose products are shared out by columns.
    if (count <= 128 && (dimension >= 64 || count <= 64)) return count;
    const Index wanted = count >= 768 || dimension >= 256 ? 128 : 64;
    return divide_up(divide_up(count, divide_up(count, wanted)), line) * line;
}

bool worth_keeping(Index bytes, Index dimension) {
    constexpr Index in_cache = Index{8} << 20;
    constexpr Index most = Index{512} << 20;
    if (dimension <= 2) return bytes <= in_cache / 32;
    return bytes <= (dimension < 32 ? in_cache : most);
}

}  // namespace

void PairTiles::lay_out(Index count, Index dimension) {
    const Index size = tile_size(count, dimension);
    const Index blocks = divide_up(count, size);
    const auto block = [&](Index index) { return Block{index, index * size, std::min(count, (index + 1) * size)}; };
    const double pair_nanoseconds = 0.8 + 0.03 * static_cast<double>(dimension);
    lanes_ = blocks > 1 && block_count(count * count / 2, pair_nanoseconds) > 1 ? 2 : 1;

    // In round r each block meets block r − itself, so that neighbouring tiles seldom share a block. Lane 0 has the
    // diagonal, and lane 1 a block's first other tile; the rest goes to the lane with less work.
    std::array<std::vector<Tile>, 2> dealt;
    std::array<Index, 2> work{count * size * 3 / 4, 0};
    std::vector<Index> turns(blocks * lanes_);
    triangle_size_ = 0;
    for (Index round = 0; round < blocks; ++round) {
        for (Index i = 0; i < blocks; ++i) {
            const Index j = (round + blocks - i) % blocks;
            if (j < i) continue;
            const bool is_new_to_second = lanes_ > 1 && (turns[2 * i + 1] == 0 || turns[2 * j + 1] == 0);
            const Index lane = lanes_ > 1 && i != j && (is_new_to_second || work[1] <= work[0]) ? 1 : 0;
            Tile tile{block(i), block(j), lane, triangle_size_};
            tile.rows.turn = turns[i * lanes_ + lane]++;
            if (i != j) tile.columns.turn = turns[j * lanes_ + lane]++;
            const Index area = tile.rows.size() * tile.columns.size();
            work.at(lane) += i != j ? area : 0;
            triangle_size_ += divide_up(area, line) * line;
            dealt.at(lane).push_back(tile);
        }
    }
    tiles_.assign(lanes_ * std::max(dealt[0].size(), dealt[1].size()), Tile());
    for (Index lane = 0; lane < lanes_; ++lane) {
        for (Index t = 0; t < std::ssize(dealt.at(lane)); ++t) tiles_[t * lanes_ + lane] = dealt.at(lane)[t];
    }
    turns_ = std::vector<Turn>(turns.size());
}

void PairTiles::load(View<const double> points, bool reused, const Team* team) {
    if (points.rows != centred_.rows || points.cols != centred_.cols) lay_out(points.rows, points.cols);
    team_ = lanes_ > 1 && points.rows >= 512 ? team : nullptr;
    centre(points);
    by_differences_ = false;
    if (points.cols <= 2) use_differences();
    keeps_ = reused && worth_keeping(triangle_size_ * Index{sizeof(double)}, points.cols);
    if (keeps_) kept_.resize(1, triangle_size_);
    are_kept_ = false;
    failed_ = false;
}

void PairTiles::share(View<double> sums) const {
    if (team_ == nullptr) return;
    const Index n = count();
    const Index size = tile_size(n, centred_.cols);
    std::vector<Team::Part> parts;
    for (Index lane = 0; lane < lanes_; ++lane) {
        for (Index first = 0; first < n; first += size) {
            const std::span<double> rows(&sums(lane * n + first, 0), std::min(size, n - first) * sums.stride);
            const Team::Part part{std::as_writable_bytes(rows), owner(first / size, lane)};
            if (first > 0 && parts.back().owner == part.owner) {
                parts.back().bytes = {parts.back().bytes.data(), parts.back().bytes.size() + part.bytes.size()};
            } else {
                parts.push_back(part);
            }
        }
    }
    team_->share(parts);
}

void PairTiles::centre(View<const double> points) {
    const Index n = points.rows;
    const Index d = points.cols;
    // The median of three points is nearly as central as the mean, needs no pass, and ignores a stray one.
    double* origin = origin_.resize(1, d).data;
    vector_for(d, [=](Index k) {
        const double a = points(0, k);
        const double b = points(n / 2, k);
        const double c = points(n - 1, k);
        const double low = a < b ? a : b;
        const double high = a < b ? b : a;
        origin[k] = c < low ? low : (c > high ? high : c);
    });
    const View<double> centred = centred_.resize(n, d);
    norms_.resize(n);
    double* norms = norms_.data();
    parallel_blocks(n, 2 + 0.3 * static_cast<double>(d), [=](Index begin, Index end) {
        vectorized([=] {
            for (Index i = begin; i < end; ++i) {
                double norm = 0;
#pragma omp simd reduction(+ : norm) if (simd : d >= line)
                for (Index k = 0; k < d; ++k) {
                    const double offset = points(i, k) - origin[k];
                    centred(i, k) = offset;
                    norm += offset * offset;
                }
                norms[i] = norm;
            }
        });
    });
    largest_norm_ = *std::ranges::max_element(norms_);
    if (!(largest_norm_ < 1e300)) {
        throw std::runtime_error(
            "The particles have flown so far apart that their distances overflow. Lower the rate.");
    }
}

void PairTiles::use_differences() {
    by_differences_ = true;
    coordinates_.resize(centred_.cols, centred_.rows);
    for (Index i = 0; i < centred_.rows; ++i) {
        for (Index k = 0; k < centred_.cols; ++k) coordinates_(k, i) = centred_(i, k);
    }
}

bool PairTiles::sharpen(double scale) {
    if (by_differences_ || scale >= 1e-6 * largest_norm_) return false;  // ten digits are left
    use_differences();
    are_kept_ = false;
    return true;
}

View<double> PairTiles::distances(const Tile& tile) {
    thread_local Matrix<double> scratch;
    const Index rows = tile.rows.size();
    const Index cols = tile.columns.size();
    const View<double> squared = keeps_ ? View(kept_.data + tile.offset, rows, cols) : scratch.resize(rows, cols);
    if (are_kept_ && owns(tile, tile.rows)) return squared;
    if (by_differences_) {
        from_differences(tile, squared);
    } else {
        from_products(tile, squared);
    }
    return squared;
}

void PairTiles::from_differences(const Tile& tile, View<double> squared) const {
    // Two coordinates to a pass; an odd one out is paired with itself at weight 0.
    for (Index k = 0; k < coordinates_.rows; k += 2) {
        const double* x = &coordinates_(k, 0);
        const double* y = &coordinates_(std::min(k + 1, coordinates_.rows - 1), 0);
        const double weight = x == y ? 0 : 1;
        const Index top = tile.rows.begin;
        const Index left = tile.columns.begin;
        const auto both = [=](Index i, Index j) {
            const double dx = x[top + i] - x[left + j];
            const double dy = y[top + i] - y[left + j];
            return dx * dx + weight * dy * dy;
        };
        if (k == 0) {
            vector_for(squared.rows, squared.cols, [=](Index i, Index j) { squared(i, j) = both(i, j); });
        } else {
            vector_for(squared.rows, squared.cols, [=](Index i, Index j) { squared(i, j) += both(i, j); });
        }
    }
}

void PairTiles::from_products(const Tile& tile, View<double> squared) const {
    const View<const double> left = tile.rows.of(centred());
    if (tile.is_diagonal() && left.size() >= 8192 && left.rows > 32) {
        // Only the strips of columns down to the diagonal, the longest first; the rest is their mirror image.
        constexpr Index width = 32;
        const Index strips = divide_up(left.rows, width);
        parallel_for(strips, [&](Index s) {
            const Index end = left.rows - s * width;
            const Index begin = std::max<Index>(0, end - width);
            multiply(left.slice(0, end), transposed(left.slice(begin, end)), squared.slice(0, end).columns(begin, end));
            for (Index j = begin; j < end; ++j) {
                for (Index i = 0; i < begin; ++i) squared(j, i) = squared(i, j);
            }
        });
    } else {
        multiply(left, transposed(tile.columns.of(centred())), squared);
    }
    const double* row_norms = norms_.data() + tile.rows.begin;
    const double* column_norms = norms_.data() + tile.columns.begin;
    vector_for(squared.rows, squared.cols, [=](Index i, Index j) {
        const double distance = row_norms[i] + column_norms[j] - 2 * squared(i, j);
        squared(i, j) = distance > 0 ? distance : 0;
    });
    if (tile.is_diagonal()) {
        for (Index i = 0; i < squared.rows; ++i) squared(i, i) = 0;
    }
}

}  // namespace steinlab
