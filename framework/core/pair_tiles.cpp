#include "pair_tiles.hpp"

#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>

#include <array>
#include <stdexcept>

namespace steinlab {
namespace {

template <class T>
Index tile_size(Index count, Index dimension) {
    // Few points in many dimensions make one tile, whose products are shared out by columns.
    if (count <= 128 && (dimension >= 64 || count <= 64)) return count;
    const Index wanted = dimension >= 256 ? 192 : count >= 768 ? 128 : 64;
    return divide_up(divide_up(count, divide_up(count, wanted)), line<T>) * line<T>;
}

bool worth_keeping(Index bytes, Index dimension) {
    constexpr Index in_cache = Index{8} << 20;
    constexpr Index most = Index{512} << 20;
    if (dimension <= 2) return bytes <= in_cache / 32;
    return bytes <= (dimension < 32 ? in_cache : most);
}

/// Calls `meet(i, j)` for all blocks i ≤ j. Two groups of blocks meet at a time, which stay in the cache. In round r a
/// block meets block r − itself, so that neighbouring tiles seldom share one.
template <class Meet>
void for_each_meeting(Index blocks, const Meet& meet) {
    const Index group = std::min<Index>(blocks, 16);
    for (Index top = 0; top < blocks; top += group) {
        for (Index left = top; left < blocks; left += group) {
            for (Index round = 0; round < group; ++round) {
                for (Index i = top; i < top + group; ++i) {
                    const Index j = left + (round + top + group - i) % group;
                    if (i <= j && j < blocks) meet(i, j);
                }
            }
        }
    }
}

/// The median of three points is nearly as central as the mean, needs no pass, and ignores a stray one.
void find_origin(View<const double> points, double* origin) {
    vector_for(points.cols, [=](Index k) {
        const double a = points(0, k);
        const double b = points(points.rows / 2, k);
        const double c = points(points.rows - 1, k);
        const double low = a < b ? a : b;
        const double high = a < b ? b : a;
        origin[k] = c < low ? low : (c > high ? high : c);
    });
}

/// x_i·x_j for i ≤ j and a few more: strips of columns down to the diagonal.
template <class T>
void upper_products(View<const T> x, View<T> products, Write write) {
    constexpr Index width = 256 / sizeof(T);
    parallel_for(divide_up(x.rows, width), [&](Index strip) {
        const Index end = x.rows - strip * width;
        const Index begin = std::max<Index>(0, end - width);
        multiply(x.slice(0, end), transposed(x.slice(begin, end)), products.slice(0, end).columns(begin, end), write);
    });
}

template <class T>
void mirror(View<T> square) {
    for (Index j = 0; j < square.rows; ++j) {
        for (Index i = 0; i < j; ++i) square(j, i) = square(i, j);
    }
}

}  // namespace

template <class T>
void PairTiles<T>::lay_out(Index count, Index dimension) {
    const Index size = tile_size<T>(count, dimension);
    const Index blocks = divide_up(count, size);
    const auto block = [&](Index index) { return Block{index, index * size, std::min(count, (index + 1) * size)}; };
    const double pair_nanoseconds = 0.8 + 0.03 * static_cast<double>(dimension);
    lanes_ = blocks > 1 && block_count(count * count / 2, pair_nanoseconds) > 1 ? 2 : 1;

    // Lane 0 has the diagonal, and lane 1 a block's first other tile; the rest goes to the lane with less work.
    std::array<std::vector<Tile>, 2> dealt;
    std::array<Index, 2> work{count * size * 3 / 4, 0};
    std::vector<Index> turns(blocks * lanes_);
    triangle_size_ = 0;
    for_each_meeting(blocks, [&](Index i, Index j) {
        const bool is_new_to_second = lanes_ > 1 && (turns[2 * i + 1] == 0 || turns[2 * j + 1] == 0);
        const Index lane = lanes_ > 1 && i != j && (is_new_to_second || work[1] <= work[0]) ? 1 : 0;
        Tile tile{block(i), block(j), lane, triangle_size_};
        tile.rows.turn = turns[i * lanes_ + lane]++;
        if (i != j) tile.columns.turn = turns[j * lanes_ + lane]++;
        const Index area = tile.rows.size() * tile.columns.size();
        work.at(lane) += i != j ? area : 0;
        triangle_size_ += divide_up(area, line<T>) * line<T>;
        dealt.at(lane).push_back(tile);
    });
    tiles_.assign(lanes_ * std::max(dealt[0].size(), dealt[1].size()), Tile());
    for (Index lane = 0; lane < lanes_; ++lane) {
        for (Index t = 0; t < std::ssize(dealt.at(lane)); ++t) tiles_[t * lanes_ + lane] = dealt.at(lane)[t];
    }
    turns_ = std::vector<Turn>(turns.size());
}

template <class T>
void PairTiles<T>::load(View<const double> points, bool reused, const Team* team) {
    if (points.rows != centred_.rows || points.cols != centred_.cols) lay_out(points.rows, points.cols);
    team_ = lanes_ > 1 && points.rows >= 512 ? team : nullptr;
    centred_.resize(points.rows, points.cols);
    origin_.resize(1, points.cols);
    norms_.resize(points.rows);
    if (has_products()) {
        centre_and_multiply_columns(points);
    } else {
        centre_rows(points);
    }
    largest_norm_ = *std::ranges::max_element(norms_);
    if (sizeof(T) == sizeof(double) && !(largest_norm_ < 1e300))
        throw std::runtime_error(
            "The particles have flown so far apart that their distances overflow. Lower the rate.");
    by_differences_ = false;
    if (points.cols <= 2) use_differences();
    keeps_ = reused && worth_keeping(triangle_size_ * Index{sizeof(T)}, points.cols);
    if (keeps_) kept_.resize(1, triangle_size_);
    are_kept_ = false;
    failed_ = false;
}

template <class T>
void PairTiles<T>::share(View<T> sums) const {
    if (team_ == nullptr) return;
    const Index n = count();
    const Index size = tile_size<T>(n, centred_.cols);
    std::vector<Team::Part> parts;
    for (Index lane = 0; lane < lanes_; ++lane) {
        for (Index first = 0; first < n; first += size) {
            const std::span<T> rows(&sums(lane * n + first, 0), std::min(size, n - first) * sums.stride);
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

template <class T>
void PairTiles<T>::centre_rows(View<const double> points) {
    const Index d = points.cols;
    const View<T> centred = centred_;
    const double* origin = origin_.data;
    find_origin(points, origin_.data);
    T* norms = norms_.data();
    parallel_blocks(points.rows, 2 + 0.3 * static_cast<double>(d), [=](Index begin, Index end) {
        vectorized([=] {
            for (Index i = begin; i < end; ++i) {
                T norm = 0;
#pragma omp simd reduction(+ : norm) if (simd : d >= 8)
                for (Index k = 0; k < d; ++k) {
                    const auto offset = static_cast<T>(points(i, k) - origin[k]);
                    centred(i, k) = offset;
                    norm += offset * offset;
                }
                norms[i] = norm;
            }
        });
    });
}

template <class T>
void PairTiles<T>::centre_and_multiply_columns(View<const double> points) {
    const Index n = points.rows;
    const Index d = points.cols;
    const Index parts =
        std::min<Index>(block_count(d, static_cast<double>(n) * (0.3 + 0.012 * static_cast<double>(n)), 32),
                        std::max<Index>(2, d / 2048 * 2));
    const View<T> products = products_.resize(parts * n, n);
    parallel_for(parts, [&](Index part) {
        const Index end = d * (part + 1) / parts;
        for (Index left = d * part / parts, first = left; left < end; left += 128) {
            const Index right = std::min(end, left + 128);
            const View<const double> from = points.columns(left, right);
            const View<T> to = centred_.columns(left, right);
            double* origin = &origin_(0, left);
            find_origin(from, origin);
            vector_for(n, to.cols, [=](Index i, Index k) { to(i, k) = static_cast<T>(from(i, k) - origin[k]); });
            upper_products<T>(to, products.slice(part * n, (part + 1) * n),
                              left == first ? Write::replace : Write::add);
        }
    });
    for (Index i = 0; i < n; ++i) {
        for (Index part = 1; part < parts; ++part)
            vector_for(n - i,
                       [sum = &products(i, i), more = &products(part * n + i, i)](Index j) { sum[j] += more[j]; });
        norms_[i] = products(i, i);
    }
    mirror(products.slice(0, n));
}

template <class T>
void PairTiles<T>::use_differences() {
    by_differences_ = true;
    coordinates_.resize(centred_.cols, centred_.rows);
    for (Index i = 0; i < centred_.rows; ++i) {
        for (Index k = 0; k < centred_.cols; ++k) coordinates_(k, i) = centred_(i, k);
    }
}

template <class T>
bool PairTiles<T>::sharpen(double scale) {
    constexpr double smallest = sizeof(T) == sizeof(double) ? 1e-6 : 1e-3;  // leaves ten digits, or four
    if (by_differences_ || scale >= smallest * largest_norm_) return false;
    use_differences();
    are_kept_ = false;
    return true;
}

template <class T>
View<T> PairTiles<T>::distances(const Tile& tile) {
    thread_local Matrix<T> scratch;
    const Index rows = tile.rows.size();
    const Index cols = tile.columns.size();
    const View<T> squared = keeps_ ? View(kept_.data + tile.offset, rows, cols) : scratch.resize(rows, cols);
    if (are_kept_ && owns(tile, tile.rows)) return squared;
    if (by_differences_) {
        from_differences(tile, squared);
    } else {
        from_products(tile, squared);
    }
    return squared;
}

template <class T>
void PairTiles<T>::from_differences(const Tile& tile, View<T> squared) const {
    // Two coordinates to a pass; an odd one out is paired with itself at weight 0.
    for (Index k = 0; k < coordinates_.rows; k += 2) {
        const T* x = &coordinates_(k, 0);
        const T* y = &coordinates_(std::min(k + 1, coordinates_.rows - 1), 0);
        const T weight = x == y ? 0 : 1;
        const Index top = tile.rows.begin;
        const Index left = tile.columns.begin;
        const auto both = [=](Index i, Index j) {
            const T dx = x[top + i] - x[left + j];
            const T dy = y[top + i] - y[left + j];
            return dx * dx + weight * dy * dy;
        };
        if (k == 0) {
            vector_for(squared.rows, squared.cols, [=](Index i, Index j) { squared(i, j) = both(i, j); });
        } else {
            vector_for(squared.rows, squared.cols, [=](Index i, Index j) { squared(i, j) += both(i, j); });
        }
    }
}

template <class T>
void PairTiles<T>::from_products(const Tile& tile, View<T> squared) const {
    const View<const T> left = tile.rows.of(centred());
    View<const T> products = squared;
    if (has_products()) {
        products = products_.slice(0, left.rows);
    } else if (tile.is_diagonal() && left.size() >= 8192) {
        upper_products(left, squared, Write::replace);
        mirror(squared);
    } else {
        multiply(left, transposed(tile.columns.of(centred())), squared);
    }
    const T* row_norms = norms_.data() + tile.rows.begin;
    const T* column_norms = norms_.data() + tile.columns.begin;
    vector_for(squared.rows, squared.cols, [=](Index i, Index j) {
        const T distance = row_norms[i] + column_norms[j] - 2 * products(i, j);
        squared(i, j) = distance > 0 ? distance : 0;
    });
    if (tile.is_diagonal()) {
        for (Index i = 0; i < squared.rows; ++i) squared(i, i) = 0;
    }
}

template class PairTiles<double>;
template class PairTiles<float>;

}  // namespace steinlab
