// The products here are small and many (tiles, minibatches), where a BLAS call's fixed costs dominate. A panel of
// the right factor is copied into L1, and blocks of the result are summed in registers.
#include <steinlab/parallel.hpp>
#include <steinlab/product.hpp>

#include "highway.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/product.cpp"
#include <hwy/foreach_target.h>

#include "lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace steinlab::HWY_NAMESPACE {
namespace {

constexpr bool many_registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
constexpr int panel_vectors = many_registers ? 4 : 2;
constexpr Index panel_depth = 128;
constexpr Index band_rows = 384;

/// The left factor: element (i, k) is at data[i * down + k * across].
template <class T>
struct Left {
    const T* data;
    Index down;
    Index across;
};

/// Transposes a square of vectors by repeatedly parting even and odd lanes.
template <class T>
HWY_INLINE void transpose([[maybe_unused]] Vector<T> (&square)[lanes<T>]) {
    if constexpr (lanes < T >> 1) {
#if HWY_TARGET != HWY_SCALAR
#pragma GCC unroll 4
        for (Index round = 1; round < lanes<T>; round *= 2) {
            Vector<T> next[lanes<T>];
#pragma GCC unroll 8
            for (Index i = 0; i < lanes<T> / 2; ++i) {
                next[i] = hn::ConcatEven(Tag<T>(), square[2 * i + 1], square[2 * i]);
                next[i + lanes<T> / 2] = hn::ConcatOdd(Tag<T>(), square[2 * i + 1], square[2 * i]);
            }
#pragma GCC unroll 16
            for (Index i = 0; i < lanes<T>; ++i) square[i] = next[i];
        }
#endif
    }
}

/// Copies `source` to a panel whose rows are `Vectors` wide, padded with zeros.
template <int Vectors, class T>
void pack(View<const T> source, T* HWY_RESTRICT panel) {
    const Index last = source.cols - (Vectors - 1) * lanes<T>;
    for (Index k = 0; k < source.rows; ++k) {
#pragma GCC unroll 4
        for (Index v = 0; v < Vectors; ++v) {
            const T* from = &source(k, v * lanes<T>);
            hn::Store(v + 1 < Vectors ? hn::LoadU(Tag<T>(), from) : load_first(from, last), Tag<T>(),
                      panel + (k * Vectors + v) * lanes<T>);
        }
    }
}

template <int Vectors, class T>
void pack_transposed(View<const T> source, T* HWY_RESTRICT panel) {
    for (Index v = 0; v < Vectors; ++v) {
        for (Index k = 0; k < source.cols; k += lanes<T>) {
            const Index depth = std::min(lanes<T>, source.cols - k);
            Vector<T> square[lanes<T>];
#pragma GCC unroll 16
            for (Index i = 0; i < lanes<T>; ++i) {
                const Index row = v * lanes<T> + i;
                square[i] = row < source.rows ? load_first(&source(row, k), depth) : hn::Zero(Tag<T>());
            }
            transpose<T>(square);
#pragma GCC unroll 16
            for (Index i = 0; i < lanes<T>; ++i) {
                hn::Store(square[i], Tag<T>(), panel + ((k + i) * Vectors + v) * lanes<T>);
            }
        }
    }
}

/// `Rows` rows of the result at a time, then the remainder with fewer.
template <int Rows, int Vectors, class T>
HWY_NOINLINE void multiply_panel(Left<T> a, View<const T> panel, View<T> c, bool add) {
    const Tag<T> tag;
    const Index last = c.cols - (Vectors - 1) * lanes<T>;
    for (; c.rows >= Rows; c.rows -= Rows, c.data += Rows * c.stride, a.data += Rows * a.down) {
        Vector<T> sums[Rows][Vectors];
#pragma GCC unroll 32
        for (int at = 0; at < Rows * Vectors; ++at) sums[at / Vectors][at % Vectors] = hn::Zero(tag);
        for (Index k = 0; k < panel.rows; ++k) {
            Vector<T> right[Vectors];
#pragma GCC unroll 4
            for (int v = 0; v < Vectors; ++v) right[v] = hn::Load(tag, &panel(k, v * lanes<T>));
#pragma GCC unroll 8
            for (int i = 0; i < Rows; ++i) {
                const auto left = hn::Set(tag, a.data[i * a.down + k * a.across]);
#pragma GCC unroll 4
                for (int v = 0; v < Vectors; ++v) sums[i][v] = hn::MulAdd(left, right[v], sums[i][v]);
            }
        }
#pragma GCC unroll 32
        for (int at = 0; at < Rows * Vectors; ++at) {
            const int i = at / Vectors;
            const int v = at % Vectors;
            T* to = &c(i, v * lanes<T>);
            if (v + 1 < Vectors) {
                hn::StoreU(add ? hn::Add(sums[i][v], hn::LoadU(tag, to)) : sums[i][v], tag, to);
            } else {
                store_first<T>(add ? hn::Add(sums[i][v], load_first(to, last)) : sums[i][v], to, last);
            }
        }
    }
    if constexpr (Rows > 1) {
        if (c.rows > 0) multiply_panel<(Rows > 4 ? 4 : Rows / 2), Vectors>(a, panel, c, add);
    }
}

/// `b` is at most `panel_depth` deep and `Vectors` wide.
template <int Vectors, class T>
void pack_and_multiply(Left<T> a, Factor<T> b, View<T> c, bool add) {
    if constexpr (Vectors > 1) {
        if (c.cols <= (Vectors - 1) * lanes<T>) return pack_and_multiply<Vectors - 1>(a, b, c, add);
    }
    constexpr int rows = Vectors == panel_vectors ? 6 : 8;
    constexpr Index width = Vectors * lanes<T>;
    // Whole, aligned and close rows are as good as a panel.
    const bool is_aligned =
        reinterpret_cast<std::uintptr_t>(b.view.data) % sizeof(Vector<T>) == 0 && b.view.stride % lanes<T> == 0;
    if (!b.is_transposed && c.cols == width && is_aligned && b.view.stride * sizeof(T) < 1024 &&
        b.view.stride * sizeof(T) != 512) {
        return multiply_panel<rows, Vectors>(a, b.view, c, add);
    }
    HWY_ALIGN T panel[panel_depth * width];
    if (b.is_transposed) {
        pack_transposed<Vectors>(b.view, panel);
    } else {
        pack<Vectors>(b.view, panel);
    }
    multiply_panel<rows, Vectors>(a, View<const T>(panel, b.is_transposed ? b.view.cols : b.view.rows, width), c, add);
}

/// A result of one column would fill one lane, so vectors go along the rows of `a` instead.
template <class T>
void multiply_vector(View<const T> a, const T* b, View<T> c, bool add) {
    const Tag<T> tag;
    const Index whole = a.cols / lanes<T> * lanes<T>;
    const auto tail = load_first(b + whole, a.cols - whole);
    for (Index i = 0; i < a.rows; ++i) {
        const T* row = a.data + i * a.stride;
        auto sum = hn::Mul(load_first(row + whole, a.cols - whole), tail);
        for (Index k = 0; k < whole; k += lanes<T>)
            sum = hn::MulAdd(hn::LoadU(tag, row + k), hn::LoadU(tag, b + k), sum);
        c(i, 0) = hn::GetLane(hn::SumOfLanes(tag, sum)) + (add ? c(i, 0) : 0);
    }
}

/// The block [top, bottom) × [left, right) of a factor as it stands in the product.
template <class T>
Factor<T> block(Factor<T> factor, Index top, Index bottom, Index left, Index right) {
    if (factor.is_transposed) return {factor.view.slice(left, right).columns(top, bottom), true};
    return factor.view.slice(top, bottom).columns(left, right);
}

template <class T>
void multiply_blocks(Factor<T> a, Factor<T> b, View<T> c, Write write) {
    const Index depth = a.is_transposed ? a.view.rows : a.view.cols;
    const double nanoseconds = static_cast<double>(depth * sizeof(T)) / 400;  // for an element of the result
    if (c.cols == 1 && !a.is_transposed && (b.is_transposed || b.view.stride == 1)) {
        return parallel_blocks(c.rows, 4 * nanoseconds, [&](Index top, Index bottom) {
            multiply_vector(a.view.slice(top, bottom), b.view.data, c.slice(top, bottom), write == Write::add);
        });
    }
    constexpr Index width = panel_vectors * lanes<T>;
    const Index slab = divide_up(divide_up(depth, divide_up(depth, panel_depth)), lanes<T>) * lanes<T>;
    const auto fill = [&](Index top, Index bottom, Index left, Index right) {
        for (Index i = top; i < bottom; i += band_rows) {
            const View<T> band = c.slice(i, std::min(bottom, i + band_rows));
            for (Index k = 0; k < depth; k += slab) {
                const Index down = a.is_transposed ? 1 : a.view.stride;
                const Index across = a.is_transposed ? a.view.stride : 1;
                const Left<T> corner{a.view.data + i * down + k * across, down, across};
                for (Index j = left; j < right; j += width) {
                    const Index end = std::min(right, j + width);
                    pack_and_multiply<panel_vectors>(corner, block(b, k, std::min(depth, k + slab), j, end),
                                                     band.columns(j, end), k > 0 || write == Write::add);
                }
            }
        }
    };
    if (c.cols > c.rows && c.rows < 96) {
        parallel_blocks(
            divide_up(c.cols, width), nanoseconds * static_cast<double>(c.rows * width),
            [&](Index begin, Index end) { fill(0, c.rows, begin * width, std::min(c.cols, end * width)); }, 2);
    } else {
        parallel_blocks(
            c.rows, nanoseconds * static_cast<double>(c.cols),
            [&](Index top, Index bottom) { fill(top, bottom, 0, c.cols); }, 48);
    }
}

}  // namespace

void multiply_doubles(const Factor<double>& a, const Factor<double>& b, View<double> c, Write write) {
    multiply_blocks(a, b, c, write);
}

void multiply_floats(const Factor<float>& a, const Factor<float>& b, View<float> c, Write write) {
    multiply_blocks(a, b, c, write);
}

}  // namespace steinlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include <stdexcept>

namespace steinlab {
namespace {

HWY_EXPORT(multiply_doubles);
HWY_EXPORT(multiply_floats);

template <class T>
void check_shapes(const Factor<T>& a, const Factor<T>& b, View<T> result) {
    const auto rows = [](const Factor<T>& f) { return f.is_transposed ? f.view.cols : f.view.rows; };
    const auto cols = [](const Factor<T>& f) { return f.is_transposed ? f.view.rows : f.view.cols; };
    if (rows(a) != result.rows || cols(b) != result.cols || cols(a) != rows(b) || cols(a) == 0) {
        throw std::invalid_argument("multiply: the shapes of the factors and the result do not fit.");
    }
}

}  // namespace

void multiply(Factor<double> a, Factor<double> b, View<double> result, Write write) {
    check_shapes(a, b, result);
    HWY_DYNAMIC_DISPATCH(multiply_doubles)(a, b, result, write);
}

void multiply(Factor<float> a, Factor<float> b, View<float> result, Write write) {
    check_shapes(a, b, result);
    HWY_DYNAMIC_DISPATCH(multiply_floats)(a, b, result, write);
}

void add_rows(View<const float> matrix, std::span<float> sums) {
    thread_local std::vector<float> ones;
    if (std::ssize(ones) < matrix.rows) ones.resize(matrix.rows, 1);
    multiply(View(ones.data(), 1, matrix.rows), matrix, View(sums.data(), 1, matrix.cols), Write::add);
}

}  // namespace steinlab
#endif
