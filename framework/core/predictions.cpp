#include <steinlab/parallel.hpp>
#include <steinlab/predictions.hpp>
#include <steinlab/statistics.hpp>

namespace steinlab {
namespace {

constexpr double tail = 0.05;

double log_mean_exp(std::span<double> logs) {
    const double top = *std::ranges::max_element(logs);
    if (std::isinf(top)) return top;
    const double* values = logs.data();
    const double sum = vector_sum(std::ssize(logs), [=](Index m) { return decay_exp(values[m] - top); });
    return top + std::log(sum / static_cast<double>(logs.size()));
}

/// An even mixture of normals.
struct Mixture {
    const double* means;
    const double* sds;
    Index size;

    double cdf(double y) const {
        return vector_sum(size,
                          [*this, y](Index m) { return std::erfc((means[m] - y) / sds[m] / std::numbers::sqrt2); }) /
               static_cast<double>(2 * size);
    }

    double density(double y) const {
        const double sum = vector_sum(size, [*this, y](Index m) {
            const double inverse = 1 / sds[m];
            return decay_exp(-(y - means[m]) * (y - means[m]) * inverse * inverse / 2) * inverse;
        });
        return sum / std::sqrt(2 * std::numbers::pi) / static_cast<double>(size);
    }

    double log_density(double y, std::span<double> scratch) const {
        double* logs = scratch.data();
        vector_for(size, [*this, y, logs](Index m) {
            const double z = (y - means[m]) / sds[m];
            logs[m] = normal_log_density(z * z, std::log(sds[m]));
        });
        return log_mean_exp(scratch);
    }

    /// Newton's method inside a shrinking bracket, from the quantile of a normal with the same moments, `z` sds out.
    double quantile(double level, double z) const {
        double low = means[0];
        double high = means[0];
        for (Index m = 0; m < size; ++m) {
            low = std::min(low, means[m] - 3 * sds[m]);
            high = std::max(high, means[m] + 3 * sds[m]);
        }
        const auto count = static_cast<double>(size);
        const double centre = vector_sum(size, [*this](Index m) { return means[m]; }) / count;
        const double spread = vector_sum(
            size, [*this, centre](Index m) { return (means[m] - centre) * (means[m] - centre) + sds[m] * sds[m]; });
        double y = std::clamp(centre + z * std::sqrt(spread / count), low, high);
        for (int round = 0; round < 100; ++round) {
            const double excess = cdf(y) - level;
            if (std::abs(excess) < 1e-9) break;
            (excess < 0 ? low : high) = y;
            y -= excess / density(y);
            if (!(low < y && y < high)) y = (low + high) / 2;
        }
        return y;
    }
};

/// Turns the members' outputs for one row into its entry `at` of the predictions.
struct Summary {
    const Ensemble& ensemble;
    const Layout& layout;
    Detail detail;
    Predictions& result;
    std::vector<double> scratch = std::vector<double>(ensemble.members);

    void number(Index at, std::span<double> means, double observed) {
        const Feature& unit = layout.response;
        const Mixture mixture{means.data(), ensemble.noise_sd.data(), ensemble.members};
        const double scaled = (observed - unit.centre) / unit.scale;
        result.mean[at] = unit.centre + unit.scale * mean(means);
        result.log_likelihood[at] = mixture.log_density(scaled, scratch) - std::log(unit.scale);
        if (detail == Detail::scores) return;
        result.rank[at] = mixture.cdf(scaled);
        result.lower[at] = unit.centre + unit.scale * mixture.quantile(tail, -1.645);
        result.upper[at] = unit.centre + unit.scale * mixture.quantile(1 - tail, 1.645);
    }

    /// Every row draws from the same stream, so that equal rows get equal predictions.
    void simulated(Index at, std::span<double> outputs, double observed) {
        constexpr Index draws = 4000;
        const View<double> members(outputs.data(), ensemble.members, ensemble.outputs);
        for (Index m = 0; m < members.rows; ++m) scratch[m] = members(m, 0);
        result.log_likelihood[at] = log_mean_exp(scratch);
        for (Index m = 0; m < members.rows; ++m) scratch[m] = members(m, 1);
        result.mean[at] = mean(scratch);
        const bool has_mean = std::isfinite(result.mean[at]);
        if (detail == Detail::scores && has_mean) return;

        const Index rounds = divide_up(detail == Detail::scores ? draws / 16 : draws, members.rows);
        Random random;
        std::vector<double> values(rounds * members.rows);
        ensemble.draw(random, members.columns(2, members.cols), {values.data(), members.rows, rounds});
        sort_numbers(values);
        if (!has_mean) result.mean[at] = quantile_of_sorted(values, 0.5);
        if (detail == Detail::scores) return;
        const auto quantile = [&](double level) {
            return values[static_cast<Index>(level * static_cast<double>(values.size()))];
        };
        result.lower[at] = quantile(tail);
        result.upper[at] = quantile(1 - tail);
        const auto [below, above] = std::equal_range(values.begin(), values.end(), observed);
        // A tie, as between counts, is broken at random, which keeps a right model's ranks uniform.
        const double ties = static_cast<double>(above - below) * Random(result.rows[at]).uniform();
        result.rank[at] = (static_cast<double>(below - values.begin()) + ties) / static_cast<double>(values.size());
    }

    void binary(Index at, std::span<double> margins, double observed) {
        const double* margin = margins.data();
        double* chance = scratch.data();
        const double sign = 2 * observed - 1;
        vector_for(ensemble.members, [=](Index m) { chance[m] = sigmoid(sign * margin[m]); });
        // The observed class's probability keeps its digits however small it is.
        const double right = mean(scratch);
        result.log_likelihood[at] = std::log(right);
        result.mean[at] = observed == 1 ? right : 1 - right;
        result.probabilities(at, 0) = 1 - result.mean[at];
        result.probabilities(at, 1) = result.mean[at];
        if (observed != 1) vector_for(ensemble.members, [=](Index m) { chance[m] = 1 - chance[m]; });
        interval(at);
    }

    void classes(Index at, std::span<double> outputs, double observed) {
        const View<double> logits(outputs.data(), ensemble.members, ensemble.outputs);
        const std::span<double> chances = result.probabilities.row(at);
        for (Index m = 0; m < logits.rows; ++m) {
            for (Index c = 0; c < logits.cols; ++c)
                result.logits(at, c) += logits(m, c) / static_cast<double>(logits.rows);
            const double logit = logits(m, static_cast<Index>(observed));
            scratch[m] = logit - softmax(logits.row(m));
            for (Index c = 0; c < logits.cols; ++c) chances[c] += logits(m, c) / static_cast<double>(logits.rows);
        }
        result.log_likelihood[at] = log_mean_exp(scratch);
        const Index shown = logits.cols == 2 ? 1 : std::ranges::max_element(chances) - chances.begin();
        result.mean[at] = chances[shown];
        for (Index m = 0; m < logits.rows; ++m) scratch[m] = logits(m, shown);
        interval(at);
    }

    void interval(Index at) {
        if (detail == Detail::scores) return;
        sort_numbers(scratch);
        result.lower[at] = quantile_of_sorted(scratch, tail);
        result.upper[at] = quantile_of_sorted(scratch, 1 - tail);
    }

    static double mean(std::span<const double> values) {
        const double* first = values.data();
        return vector_sum(std::ssize(values), [=](Index m) { return first[m]; }) / static_cast<double>(values.size());
    }
};

}  // namespace

Predictions predict(const Ensemble& ensemble, const Data& data, std::span<const Index> rows, Detail detail) {
    const Index count = std::ssize(rows);
    const bool is_number = ensemble.likelihood == Likelihood::gaussian;
    Predictions result;
    result.rows.assign(rows.begin(), rows.end());
    result.name = data.layout.response.column;
    for (const Index row : rows)
        result.observed.push_back(ensemble.observed.empty() ? data.responses[row] : ensemble.observed[row]);
    result.mean = result.log_likelihood = std::vector<double>(count);
    if (detail == Detail::intervals) result.lower = result.upper = result.mean;
    if (detail == Detail::intervals && is_number) result.rank = result.mean;
    if (!is_number) result.probabilities = Matrix<double>(count, std::ssize(data.layout.classes));

    if (ensemble.likelihood == Likelihood::categorical) result.logits = result.probabilities;

    const Index chunk = ensemble.chunk;
    parallel_for(divide_up(count, chunk), [&](Index c) {
        thread_local Matrix<double> outputs;
        const auto part = rows.subspan(c * chunk, std::min(chunk, count - c * chunk));
        ensemble.evaluate(part, outputs.resize(std::ssize(part), ensemble.members * ensemble.outputs));
        Summary summary{ensemble, data.layout, detail, result};
        const auto summarise = ensemble.draw                                  ? &Summary::simulated
                               : is_number                                    ? &Summary::number
                               : ensemble.likelihood == Likelihood::bernoulli ? &Summary::binary
                                                                              : &Summary::classes;
        for (Index i = 0; i < outputs.rows; ++i)
            (summary.*summarise)(c * chunk + i, outputs.row(i), result.observed[c * chunk + i]);
    });
    return result;
}

}  // namespace steinlab
