#include <steinlab/batches.hpp>

namespace steinlab {

Batches::Batches(std::span<const Index> rows, Index size, Random random)
    : rows_(rows), random_(random), batch_(size < std::ssize(rows) ? size : 0) {}

std::span<const Index> Batches::at(Index step) {
    if (batch_.empty()) return rows_;
    const Index size = std::ssize(batch_);
    for (Index filled = 0; filled < size;) {
        const auto [pass, place] = std::div(step * size + filled, std::ssize(rows_));
        if (pass != pass_) {
            order_.assign(rows_.begin(), rows_.end());
            random_.stream(pass).shuffle(order_);
            pass_ = pass;
        }
        const Index taken = std::min(size - filled, std::ssize(rows_) - place);
        std::copy_n(order_.begin() + place, taken, batch_.begin() + filled);
        filled += taken;
    }
    return batch_;
}

}  // namespace steinlab
