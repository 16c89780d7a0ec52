#include <steinlab/optimizer.hpp>
#include <steinlab/parallel.hpp>

#include <atomic>
#include <numbers>

namespace steinlab {

void Optimizer::declare_kind(Options& options) {
    options.add("rate", rate_, "Step size").positive();
    options.add("decay", decay_, "How the rate falls to 0 over the run").one_of({"none", "linear", "cosine"});
}

double Optimizer::rate(Index step, Index steps) const {
    const double progress = static_cast<double>(step) / static_cast<double>(steps);
    if (decay_ == "linear") return rate_ * (1 - progress);
    if (decay_ == "cosine") return rate_ * (1 + std::cos(std::numbers::pi * progress)) / 2;
    return rate_;
}

template <class T>
void Ascent<T>::start(const Optimizer& optimizer, Index size) {
    optimizer_ = &optimizer;
    history_ = Matrix<T>(optimizer.histories(), size);
}

template <class T>
bool Ascent<T>::advance(std::span<const T> position, std::span<T> direction, Index step, Index steps) {
    constexpr Index chunk = 512;  // stays in L1 between the two passes
    const auto rate = static_cast<T>(optimizer_->rate(step, steps));
    std::atomic<bool> finite = true;
    parallel_blocks(divide_up(std::ssize(position), chunk), 0.7 * chunk, [&](Index first, Index last) {
        for (Index at = first * chunk; at < last * chunk; at += chunk) {
            Update<T> update{std::min(chunk, std::ssize(position) - at), &direction[at], {}, step, rate};
            for (Index h = 0; h < history_.rows; ++h) update.history.at(h) = &history_(h, at);
            optimizer_->apply(update);
            const T* from = &position[at];
            T* move = update.direction;
            if (vector_sum(update.size, [=](Index i) { return (move[i] += from[i]) * 0; }) != 0) finite = false;
        }
    });
    return finite;
}

template class Ascent<double>;
template class Ascent<float>;

}  // namespace steinlab
