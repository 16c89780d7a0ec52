#include <steinlab/draws.hpp>
#include <steinlab/statistics.hpp>

#include <hwy/contrib/sort/vqsort.h>
#include <boost/math/special_functions/erf.hpp>

#include <bit>

namespace steinlab {
namespace {

/// Chains of one length, centred, with the variance within them and that of all draws together.
class Chains {
public:
    explicit Chains(View<const double> values) : centred_(values), n_(static_cast<double>(values.cols)) {
        const auto m = static_cast<double>(values.rows);
        std::vector<double> means(values.rows);
        double grand = 0;
        for (Index c = 0; c < values.rows; ++c) {
            double* x = &centred_(c, 0);
            const double mean = means[c] = vector_sum(values.cols, [=](Index t) { return x[t]; }) / n_;
            vector_for(values.cols, [=](Index t) { x[t] -= mean; });
            grand += mean / m;
        }
        total_ = autocovariance(0);
        within_ = total_ * n_ / (n_ - 1);
        for (const double mean : means) total_ += (mean - grand) * (mean - grand) / (m - 1);
    }

    double rhat() const { return std::sqrt(total_ / within_); }

    /// By Geyer's initial monotone sequence. Chains that far from mixing need no exact figure, so lags are bounded.
    double ess() const {
        constexpr Index most_lags = 2000;
        if (!(total_ > 0)) return NAN;
        const auto rho = [&](Index lag) { return lag == 0 ? 1 : 1 - (within_ - autocovariance(lag)) / total_; };
        double time = -1;
        double last = HUGE_VAL;
        for (Index lag = 0;; lag += 2) {
            const double even = rho(lag);
            const double pair = even + rho(lag + 1);
            if (pair <= 0 || (lag > 0 && lag + 5 >= std::min(centred_.cols, most_lags))) {
                time += std::max(even, 0.0);
                break;
            }
            last = std::min(last, pair);
            time += 2 * last;
        }
        const auto count = static_cast<double>(centred_.size());
        return count / std::max(time, 1 / std::log10(count));
    }

private:
    double autocovariance(Index lag) const {
        double sum = 0;
        for (Index c = 0; c < centred_.rows; ++c)
            sum += vector_sum(centred_.cols - lag, [x = &centred_(c, 0), lag](Index t) { return x[t] * x[t + lag]; });
        return sum / static_cast<double>(centred_.size());
    }

    Matrix<double> centred_;
    double n_;
    double within_ = 0;
    double total_ = 0;
};

/// Each value as the normal quantile of its rank; ties share their mean rank.
Matrix<double> normal_scores(View<const double> values) {
    thread_local const hwy::Sorter sorter;
    thread_local std::vector<double> by_half_rank;
    const Index count = values.size();
    if (std::ssize(by_half_rank) != 2 * count) by_half_rank.assign(2 * count, NAN);
    std::vector<hwy::K64V64> order(count);
    for (Index i = 0; i < count; ++i) {
        const auto bits = std::bit_cast<std::uint64_t>(values.data[i] + 0.0);
        order[i].key = bits >> 63 != 0 ? ~bits : bits | std::uint64_t{1} << 63;
        order[i].value = i;
    }
    sorter(order.data(), order.size(), hwy::SortAscending());
    Matrix<double> scores(values.rows, values.cols);
    for (Index first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && order[last + 1].key == order[first].key) ++last;
        double& score = by_half_rank[first + last];
        if (std::isnan(score)) {
            const double level = (static_cast<double>(first + last) / 2 + 0.625) / (static_cast<double>(count) + 0.25);
            score = -std::numbers::sqrt2 *
                    boost::math::erfc_inv(
                        2 * level, boost::math::policies::make_policy(boost::math::policies::promote_double<false>()));
        }
        for (Index i = first; i <= last; ++i) scores.data[order[i].value] = score;
    }
    return scores;
}

}  // namespace

Mixing measure_mixing(View<const double> values) {
    const Index half = values.cols / 2;
    if (half < 2) return {};
    Matrix<double> split(2 * values.rows, half);
    for (Index c = 0; c < values.rows; ++c) {
        std::ranges::copy(values.row(c).first(half), split.row(2 * c).begin());
        std::ranges::copy(values.row(c).last(half), split.row(2 * c + 1).begin());
    }
    std::vector<double> sorted(split.data, split.data + split.size());
    sort_numbers(sorted);
    if (!all_finite(std::span(sorted)) || sorted.front() == sorted.back()) return {};

    Matrix<double> scratch(split.rows, half);
    const double* x = split.data;
    const auto mapped = [&](auto function) -> View<const double> {
        vector_for(split.size(), [=, to = scratch.data](Index i) { to[i] = function(x[i]); });
        return scratch;
    };
    const auto quantile_ess = [&](double level) {
        return Chains(mapped([edge = quantile_of_sorted(sorted, level)](double v) { return v <= edge ? 1.0 : 0.0; }))
            .ess();
    };
    const double median = quantile_of_sorted(sorted, 0.5);
    const Chains bulk(normal_scores(split));
    const Chains folded(normal_scores(mapped([=](double v) { return std::abs(v - median); })));
    Mixing mixing{std::fmax(bulk.rhat(), folded.rhat()), bulk.ess(), std::fmin(quantile_ess(0.05), quantile_ess(0.95))};

    // The variance is a mean of squares, and its relative error is twice that of the standard deviation.
    const auto count = static_cast<double>(split.size());
    const double range = sorted.back() - sorted.front();
    const double mean = median + vector_sum(split.size(), [=](Index i) { return x[i] - median; }) / count;
    const View<const double> squares = mapped([=](double v) { return (v - mean) / range * ((v - mean) / range); });
    const double variance = vector_sum(split.size(), [=](Index i) { return squares.data[i]; }) / count;
    const double fourth = vector_sum(split.size(), [=](Index i) { return squares.data[i] * squares.data[i]; }) / count;
    mixing.sd_error = std::sqrt(std::max(fourth / variance / variance - 1, 0.0) / Chains(squares).ess()) / 2;
    return mixing;
}

}  // namespace steinlab
