#include "normal.hpp"

#include <steinlab/target.hpp>

#include <fmt/format.h>

#include <map>
#include <numeric>

namespace {

using namespace steinlab;

class Mixture final : public Target {
public:
    void declare(Options& options) override {
        options.add("means", means_, "One for each component").required();
        options.add("weights", weights_, "Relative; by default equal").positive();
        options.add("covariances", covariances_, "One matrix for each component; by default the identity");
    }

    void prepare(const Data* /*data*/) override {
        const std::size_t count = means_.size();
        if (weights_.empty()) weights_.assign(count, 1);
        const std::string rule = fmt::format("must have one item for each of the {} means.", count);
        if (weights_.size() != count) refuse("weights", rule);
        if (!covariances_.empty() && covariances_.size() != count) refuse("covariances", rule);
        const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
        for (std::size_t c = 0; c < count; ++c) {
            if (means_[c].empty() || means_[c].size() != means_[0].size())
                refuse("means", "must all have the same number of coordinates.");
            shares_.push_back(weights_[c] / total);
            components_.push_back(covariances_.empty() ? Normal(means_[c], std::vector<double>(dimension(), 1))
                                                       : Normal(means_[c], covariances_[c], *this, "covariances",
                                                                fmt::format("is wrong in item {}, which ", c + 1)));
        }
    }

    Index dimension() const override { return std::ssize(means_[0]); }
    Cost cost(Index /*batch*/) const override {
        return {static_cast<double>(components_.size()) * (10 + components_[0].nanoseconds()), 16};
    }

    /// A running sum over the components, rescaled whenever a larger term turns up.
    void evaluate(const Query& query) const override {
        thread_local Matrix<double> scratch, own, rows;
        const Index n = query.points.rows;
        const View<double> score = query.score_or(scratch);
        const View<double> part = own.resize(n, dimension());
        rows.resize(5, n);
        double *term = &rows(0, 0), *top = &rows(1, 0), *sum = &rows(2, 0), *kept = &rows(3, 0), *added = &rows(4, 0);
        for (std::size_t c = 0; c < components_.size(); ++c) {
            log_terms(c, query.points, c == 0 ? score : part, rows.row(c == 0 ? 1 : 0));
            if (c == 0) {
                std::fill_n(sum, n, 1);
                continue;
            }
            vector_for(n, [=](Index i) {
                const bool is_larger = term[i] > top[i];
                const double ratio = decay_exp(-std::abs(term[i] - top[i]));
                const double before = is_larger ? sum[i] * ratio : sum[i];
                const double fresh = is_larger ? 1 : ratio;
                top[i] = is_larger ? term[i] : top[i];
                sum[i] = before + fresh;
                kept[i] = before / sum[i];
                added[i] = fresh / sum[i];
            });
            vector_for(n, dimension(),
                       [=](Index i, Index k) { score(i, k) = kept[i] * score(i, k) + added[i] * part(i, k); });
        }
        for (std::size_t i = 0; i < query.log_density.size(); ++i) query.log_density[i] = top[i] + std::log(sum[i]);
    }

    Truth truth() const override {
        Truth truth{std::vector<double>(dimension()), std::vector<double>(dimension())};
        for (Index k = 0; k < dimension(); ++k) {
            for (std::size_t c = 0; c < shares_.size(); ++c) truth.mean[k] += shares_[c] * means_[c][k];
            for (std::size_t c = 0; c < shares_.size(); ++c) {
                truth.sd[k] +=
                    shares_[c] * (std::pow(components_[c].sd()[k], 2) + std::pow(means_[c][k] - truth.mean[k], 2));
            }
            truth.sd[k] = std::sqrt(truth.sd[k]);
        }
        truth.draw = [this](Random& random, std::span<double> point) {
            std::size_t c = 0;
            for (double u = random.uniform(); c + 1 < shares_.size() && u > shares_[c]; ++c) u -= shares_[c];
            components_[c].draw(random, point);
        };
        const std::vector<std::size_t> modes = find_modes();
        if (std::ranges::max(modes) == 0) return truth;
        truth.mode_weights.resize(std::ranges::max(modes) + 1);
        for (std::size_t c = 0; c < modes.size(); ++c) truth.mode_weights[modes[c]] += shares_[c];
        truth.assign_mode = [this, modes](std::span<const double> point, std::span<double> shares) {
            std::vector<double> terms(modes.size());
            Matrix<double> score(1, dimension());
            for (std::size_t c = 0; c < modes.size(); ++c)
                log_terms(c, {point.data(), 1, dimension()}, score, {&terms[c], 1});
            softmax(std::span(terms));
            for (std::size_t c = 0; c < modes.size(); ++c) shares[modes[c]] += terms[c];
        };
        return truth;
    }

private:
    /// log(weight · density) of component c, and its score.
    void log_terms(std::size_t c, View<const double> points, View<double> score, std::span<double> terms) const {
        components_[c].evaluate(points, score, terms);
        const double log_share = std::log(shares_[c]);
        for (double& term : terms) term = log_share + components_[c].log_density(term);
    }

    /// Whether the density dips by less than a tenth on the straight way between two components' means.
    bool are_joined(std::size_t a, std::size_t b) const {
        constexpr Index stops = 33;
        Matrix<double> path(stops, dimension());
        for (Index i = 0; i < stops; ++i) {
            for (Index k = 0; k < dimension(); ++k)
                path(i, k) = std::lerp(means_[a][k], means_[b][k], static_cast<double>(i) / (stops - 1));
        }
        std::vector<double> heights(stops);
        evaluate({.points = path, .log_density = heights});
        return std::ranges::min(heights) > std::min(heights.front(), heights.back()) + std::log(0.9);
    }

    /// Each component's mode, numbered by first appearance. A component belongs to the nearest one at whose mean the
    /// density is higher, unless a valley parts them.
    std::vector<std::size_t> find_modes() const {
        const std::size_t count = means_.size();
        std::vector<std::pair<double, std::size_t>> ranks(count);
        for (std::size_t c = 0; c < count; ++c) {
            evaluate({.points = {means_[c].data(), 1, dimension()}, .log_density = {&ranks[c].first, 1}});
            ranks[c].second = c;
        }
        std::ranges::sort(ranks, std::greater());
        std::vector<std::size_t> peaks(count);
        for (auto rank = ranks.begin(); rank != ranks.end(); ++rank) {
            const std::size_t c = rank->second;
            const auto nearest = std::ranges::min_element(ranks.begin(), rank, {}, [&](const auto& higher) {
                return std::inner_product(means_[c].begin(), means_[c].end(), means_[higher.second].begin(), 0.0,
                                          std::plus(), [](double x, double y) { return (x - y) * (x - y); });
            });
            peaks[c] = nearest != rank && are_joined(nearest->second, c) ? peaks[nearest->second] : c;
        }
        std::map<std::size_t, std::size_t> numbers;
        for (std::size_t& peak : peaks) peak = numbers.try_emplace(peak, numbers.size()).first->second;
        return peaks;
    }

    std::vector<std::vector<double>> means_;
    std::vector<double> weights_;
    std::vector<std::vector<std::vector<double>>> covariances_;

    std::vector<double> shares_;
    std::vector<Normal> components_;
};

}  // namespace

STEINLAB_PLUGIN(Mixture, "mixture", "A weighted mixture of normals");
