#include "pacer.hpp"

#include <algorithm>
#include <utility>

namespace steinlab {

void Pacer::record(double seconds) {
    constexpr double window = 0.001;
    constexpr double longest_step = 0.001;  // longer ones always gain from threads
    constexpr std::size_t fewest_steps = 5;
    if (phase_ == Phase::rest) {
        if (prefers_alone_ && seconds > 10 * longest_step) prefers_alone_ = false;
        if ((rest_ -= seconds) <= 0) phase_ = Phase::before;
        return;
    }
    times_.push_back(seconds);
    if ((elapsed_ += seconds) < window || (times_.size() < fewest_steps && elapsed_ < 10 * window)) return;
    std::ranges::nth_element(times_, times_.begin() + std::ssize(times_) / 2);
    const double typical = times_[times_.size() / 2];
    const double spent = std::exchange(elapsed_, 0);
    times_.clear();
    rest_ = 0.02;
    if (phase_ == Phase::before) {
        before_ = typical;
        phase_ = typical < longest_step || prefers_alone_ ? Phase::trial : Phase::rest;
    } else if (phase_ == Phase::trial) {
        trial_ = typical;
        phase_ = trial_ < 0.97 * before_ ? Phase::after : Phase::rest;
        rest_ = std::max(rest_, 100 * spent * (1 - before_ / trial_));  // trials cost a hundredth of the time
    } else {
        prefers_alone_ = prefers_alone_ != (trial_ < 0.97 * typical);
        phase_ = Phase::rest;
    }
}

}  // namespace steinlab
