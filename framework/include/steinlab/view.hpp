// Row-major matrices: `Matrix` owns its numbers, and `View` is what plugins exchange.
#pragma once

#include <steinlab/descriptor.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <new>
#include <span>
#include <type_traits>
#include <vector>

namespace steinlab {

using Index = std::ptrdiff_t;

/// A window on someone else's numbers. Rows are `stride` elements apart.
template <class T>
struct View {
    T* data = nullptr;
    Index rows = 0;
    Index cols = 0;
    Index stride = 0;

    View() = default;
    View(T* first, Index height, Index width) : View(first, height, width, width) {}
    View(T* first, Index height, Index width, Index step) : data(first), rows(height), cols(width), stride(step) {}
    template <class U>
    requires std::is_same_v<const U, T> View(const View<U>& other)
        : View(other.data, other.rows, other.cols, other.stride) {}

    bool empty() const { return data == nullptr; }
    Index size() const { return rows * cols; }
    T& operator()(Index i, Index j) const { return data[i * stride + j]; }
    std::span<T> row(Index i) const { return {data + i * stride, static_cast<std::size_t>(cols)}; }
    /// Every element; the rows must follow each other without a gap.
    std::span<T> flat() const { return {data, static_cast<std::size_t>(size())}; }
    /// Rows [begin, end). An empty view stays empty.
    View slice(Index begin, Index end) const {
        return empty() ? View() : View(data + begin * stride, end - begin, cols, stride);
    }
    /// Columns [begin, end). An empty view stays empty.
    View columns(Index begin, Index end) const {
        return empty() ? View() : View(data + begin, rows, end - begin, stride);
    }
};

namespace detail {
STEINLAB_API void* allocate(std::size_t bytes);
}

/// Aligns to a cache line, and leaves new elements unset so that the threads that fill them touch them first.
template <class T>
struct AlignedAllocator {
    using value_type = T;

    AlignedAllocator() = default;
    template <class U>
    AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) { return static_cast<T*>(detail::allocate(count * sizeof(T))); }
    void deallocate(T* memory, std::size_t /*count*/) { ::operator delete (memory, std::align_val_t{64}); }
    template <class U>
    void construct(U* /*element*/) {}
    bool operator==(const AlignedAllocator&) const = default;
};

/// A vector of numbers whose `resize` does not set them.
template <class T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

/// A view that owns its numbers, with no gap between rows.
template <class T>
class Matrix : public View<T> {
public:
    Matrix() = default;
    Matrix(Index height, Index width) { std::ranges::fill(resize(height, width).flat(), T()); }
    explicit Matrix(View<const T> source) { assign(source); }
    Matrix(const Matrix& other) : View<T>() {
        if (!other.empty()) assign(other);
    }
    Matrix(Matrix&& other) noexcept { swap(other); }
    Matrix& operator=(Matrix other) noexcept {
        swap(other);
        return *this;
    }
    ~Matrix() = default;

    /// Changes the shape and leaves the contents unset. Allocates only to grow.
    View<T> resize(Index height, Index width) {
        const auto needed = static_cast<std::size_t>(std::max<Index>(height * width, 1));
        if (storage_.size() < needed) storage_ = Buffer<T>(needed);
        return static_cast<View<T>&>(*this) = View<T>(storage_.data(), height, width);
    }

    void assign(View<const T> source) {
        resize(source.rows, source.cols);
        for (Index i = 0; i < source.rows; ++i) std::ranges::copy(source.row(i), this->row(i).begin());
    }

    void swap(Matrix& other) noexcept {
        std::swap(static_cast<View<T>&>(*this), static_cast<View<T>&>(other));
        storage_.swap(other.storage_);
    }

private:
    Buffer<T> storage_;
};

/// The extents of an array, slowest first.
using Shape = std::vector<Index>;

inline Index element_count(const Shape& shape) {
    Index count = 1;
    for (const Index extent : shape) count *= extent;
    return count;
}

constexpr Index divide_up(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

}  // namespace steinlab
