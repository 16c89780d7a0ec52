#pragma once

#include "spin.hpp"

#include <steinlab/parallel.hpp>
#include <steinlab/team.hpp>

#include <atomic>

namespace steinlab {

/// The numbers in a cache line.
template <class T>
constexpr Index line = 64 / sizeof(T);

/// From this many dimensions on, the forces may go through the tiles in strips, for which the tiles must be kept.
constexpr Index many_columns = 128;

/// A block of points [begin, end).
struct Block {
    Index index;
    Index begin;
    Index end;
    /// How many earlier tiles of the same lane hold this block.
    Index turn = 0;

    Index size() const { return end - begin; }
    template <class T>
    View<T> of(const View<T>& matrix) const {
        return matrix.slice(begin, end);
    }
};

/// The pairs between two blocks. A tile on the diagonal holds each of its pairs twice.
struct Tile {
    Block rows;
    Block columns;
    /// The tiles are dealt into one or two lanes, each of which keeps its own sums. Two threads then never write to
    /// the same memory, and any other number of them still add in the same order.
    Index lane;
    /// Of its distances among those that are kept.
    Index offset;

    bool is_diagonal() const { return rows.index == columns.index; }
    template <class Visit>
    void for_each_block(const Visit& visit) const {
        visit(rows);
        if (!is_diagonal()) visit(columns);
    }
};

/// The squared distances between n points, served in cache-sized tiles of one triangle. For float and double.
template <class T>
class PairTiles {
public:
    /// With `reused`, the distances are kept from the first visit to later ones, where that pays; it always does
    /// for a wide shape.
    /// A team shares the tiles, if there are enough of them.
    void load(View<const double> points, bool reused, const Team* team = nullptr);

    /// Few points in many dimensions. Threads then do better to share the columns than the tiles.
    static bool is_wide(Index count, Index dimension) {
        return count < 512 && dimension >= std::max(many_columns, 2 * count);
    }

    /// Null if this process does all the work.
    const Team* team() const { return team_; }
    /// The rank that keeps a lane's sums for a block. Two ranks have a lane each, and so no tile in common.
    int owner(Index block, Index lane) const {
        return team_ != nullptr ? static_cast<int>((block * lanes_ + lane) % team_->size()) : 0;
    }
    bool owns(const Tile& tile, const Block& block) const {
        return team_ == nullptr || owner(block.index, tile.lane) == team_->rank();
    }
    /// Gives every rank all of `sums`, which has a row for each point and lane.
    void share(View<T> sums) const;

    /// Distances come from ‖x‖² + ‖x′‖² − 2x·x′ where that is faster, which loses the digits of those that are tiny
    /// beside the points' spread. If distances of size `scale` suffer, this switches to differences and says so.
    bool sharpen(double scale);

    /// Whether T has the range for these points, and the digits for distances of size `scale` among them.
    bool resolves(double scale) const {
        return sizeof(T) == sizeof(double) ||
               (largest_norm_ > 1e-25 && largest_norm_ < 1e30 && scale > 1e-30 + 1e-8 * largest_norm_);
    }

    /// The points less a central point.
    View<const T> centred() const { return centred_; }
    Index count() const { return centred_.rows; }
    const std::vector<Tile>& tiles() const { return tiles_; }
    Index triangle_size() const { return triangle_size_; }
    Index lanes() const { return lanes_; }

    /// Whether what the last visit writes over the distances stays until the next `load`.
    bool keeps() const { return keeps_; }

    /// Calls `visit(tile)` for every tile, on all threads. In a team, a tile goes to the owner of its rows, and with
    /// `for_columns` also to that of its columns.
    template <class Visit>
    void for_each_tile(const Visit& visit, bool for_columns) {
        ++visits_;
        const auto task = [&](Index t) {
            const Tile& tile = tiles_[t];
            if (tile.rows.size() == 0 || !(owns(tile, tile.rows) || (for_columns && owns(tile, tile.columns)))) return;
            try {
                visit(tile);
            } catch (...) {
                failed_ = true;
                throw;
            }
        };
        if (lanes_ > 1) parallel_for(std::ssize(tiles_), task);
        for (Index t = 0; lanes_ == 1 && t < std::ssize(tiles_); ++t) task(t);
    }

    /// The same with `visit(tile, squared)`. `squared` has no gaps. Only the last visit after a `load` may write to it.
    template <class Visit>
    void for_each(const Visit& visit, bool for_columns = false) {
        for_each_tile([&](const Tile& tile) { visit(tile, distances(tile)); }, for_columns);
        are_kept_ = keeps_;
    }

    /// Inside a visit: calls `add()` once the earlier tiles of its lane have done so for `block`. A visit does this
    /// for all of its blocks or for none.
    template <class Add>
    void in_turn(const Tile& tile, const Block& block, const Add& add) {
        if (!owns(tile, block)) return;
        std::atomic<Index>& turn = turns_[block.index * lanes_ + tile.lane].next;
        const Index mine = (visits_ << 32) + block.turn;
        spin_until([&] { return block.turn == 0 || turn.load(std::memory_order_acquire) == mine || failed_; });
        if (failed_) return;
        add();
        turn.store(mine + 1, std::memory_order_release);
    }

private:
    bool has_products() const { return tiles_.size() == 1 && is_wide(centred_.rows, centred_.cols); }
    void lay_out(Index count, Index dimension);
    void centre_rows(View<const double> points);
    void centre_and_multiply_columns(View<const double> points);
    View<T> distances(const Tile& tile);
    void from_differences(const Tile& tile, View<T> squared) const;
    void from_products(const Tile& tile, View<T> squared) const;
    void use_differences();

    Matrix<T> centred_;
    Matrix<double> origin_;
    Matrix<T> products_;     // of a lone wide tile: x·x′, then the parts that were added to it
    Matrix<T> coordinates_;  // centred_, transposed
    Buffer<T> norms_;
    double largest_norm_ = 0;
    bool by_differences_ = false;

    struct alignas(64) Turn {
        std::atomic<Index> next = 0;
    };

    /// The lanes' tiles in turn, with empty ones to fill up the shorter lane. Every block is in every lane.
    std::vector<Tile> tiles_;
    Index lanes_ = 1;
    const Team* team_ = nullptr;
    std::vector<Turn> turns_;
    Index visits_ = 0;
    std::atomic<bool> failed_ = false;
    Index triangle_size_ = 0;
    Matrix<T> kept_;
    bool keeps_ = false;
    bool are_kept_ = false;
};

}  // namespace steinlab
