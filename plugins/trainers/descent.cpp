#include "descent.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>

namespace steinlab {

Descent::Gather Descent::from(const Data& data) {
    return [&data](std::span<const Index> rows, View<float> inputs, std::vector<float>& responses) {
        data.gather(rows, inputs);
        data.gather_responses(rows, responses);
    };
}

Descent::Descent(FittedNetwork& fitted, Plan plan) : fitted_(fitted), plan_(std::move(plan)) {
    for (const Network::Part& part : fitted.network.parts()) {
        const bool is_variance = part.role == Parameter::Role::variance;
        if (plan_.wanted[part.node] < (is_variance ? Wanted::variances : Wanted::all)) continue;
        groups_.push_back({part.range, part.role, {}});
        groups_.back().ascent.start(is_variance ? *plan_.for_variances : *plan_.for_weights, part.range.size);
        moving_ += part.range.size;
    }
    noise_ascent_.start(*plan_.for_variances, 1);
}

Descent::Totals Descent::add_block(std::span<const Index> rows, const Gather& gather, float weight, Random random,
                                   std::span<float> gradient) const {
    thread_local Matrix<float> inputs, upstream;
    thread_local std::vector<float> responses;
    thread_local Network::Tape tape;
    const Network& network = fitted_.network;
    gather(rows, inputs.resize(std::ssize(rows), network.input_size()), responses);
    const Noise noise = [&](std::span<float> values) { random.normals(values); };
    const auto outputs = network.forward(
        {fitted_.weights, fitted_.packed.flat(), plan_.noisy.empty() ? nullptr : &noise, plan_.is_training}, inputs,
        tape);
    Totals totals{fit(fitted_.likelihood, outputs, responses, weight, upstream.resize(outputs.rows, outputs.cols))};
    for (Index i = 0; i < outputs.rows; ++i) {
        const Index chosen = outputs.cols == 1 ? (outputs(i, 0) > 0 ? 1 : 0)
                                               : std::ranges::max_element(outputs.row(i)) - outputs.row(i).begin();
        totals.right += static_cast<float>(chosen) == responses[i] ? 1 : 0;
    }
    network.backward(upstream, tape, gradient, plan_.wanted);
    return totals;
}

/// A few examples at a time go through the whole network, so their values never leave the cache.
Descent::Totals Descent::find_gradient(std::span<const Index> rows, const Gather& gather, Random random) {
    const Network& network = fitted_.network;
    const Index count = std::ssize(rows);
    const bool has_statistics =
        plan_.is_training && std::ranges::count(groups_, Parameter::Role::statistic, &Group::role) > 0;
    // A block's gradient by the weights has a fixed cost, and its own statistics need enough rows.
    const Index most = std::max<Index>(network.block_rows(), has_statistics ? 16 : plan_.is_training ? 8 : 1);
    const Index blocks =
        std::max<Index>(divide_up(count, most), network.weight_count() > 20'000 && count >= 32 ? 2 : 1);
    // Each share has its own gradient, which must be cleared and summed.
    const Index shares = std::min<Index>(blocks, moving_ > 100'000 ? 4 : 16);
    gradients_.resize(shares, divide_up(network.weight_count(), 16) * 16);

    const float precision = fitted_.likelihood == Likelihood::gaussian ? std::exp(fitted_.log_noise_precision) : 1;
    std::vector<Totals> totals(blocks);
    parallel_for(shares, [&](Index share) {
        for (const Group& group : groups_) std::ranges::fill(group.range.of(gradients_.row(share)), 0.0F);
        for (Index b = share; b < blocks; b += shares) {
            const Index begin = count * b / blocks;
            totals[b] = add_block(rows.subspan(begin, count * (b + 1) / blocks - begin), gather,
                                  precision / static_cast<float>(count), random.stream(b), gradients_.row(share));
        }
    });
    for (const Group& group : groups_) {
        parallel_blocks(group.range.size, 0.1 * static_cast<double>(shares), [&](Index begin, Index end) {
            const View<float> part = gradients_.columns(group.range.offset + begin, group.range.offset + end);
            vector_for(shares - 1, part.cols, [=](Index share, Index e) { part(0, e) += part(share + 1, e); });
        });
    }
    Totals sum;
    for (const Totals& part : totals) sum = {sum.log_likelihood + part.log_likelihood, sum.right + part.right};
    return sum;
}

void Descent::step(Index step, std::span<const Index> rows, const Gather& gather, double beta, Random random) {
    const Totals totals = find_gradient(rows, gather, random);
    const auto count = static_cast<double>(rows.size());
    LogDensity likelihood{totals.log_likelihood, 0};
    if (fitted_.likelihood == Likelihood::gaussian)
        likelihood = centred_normals(count, -2 * totals.log_likelihood, fitted_.log_noise_precision);

    const std::span<float> gradient = gradients_.row(0);
    compression_ = 0;
    for (const Index i : plan_.noisy) {
        const Network::Node& node = fitted_.network.nodes()[i];
        compression_ +=
            node.layer->compression(node.weights.of(std::span(fitted_.weights)), node.packed.of(fitted_.packed.flat()),
                                    static_cast<float>(-beta), node.weights.of(gradient), plan_.wanted[i]);
    }
    for (const Group& group : groups_) {
        if (group.role == Parameter::Role::weight && plan_.weight_decay > 0) {
            vector_for(group.range.size,
                       [slope = &gradient[group.range.offset], w = &fitted_.weights[group.range.offset],
                        decay = static_cast<float>(plan_.weight_decay)](Index e) { slope[e] -= decay * w[e]; });
        }
        if (group.role != Parameter::Role::statistic) continue;
        constexpr double momentum = 0.1;
        for (Index e = group.range.offset; e < group.range.offset + group.range.size; ++e) {
            gradient[e] = fitted_.weights[e] + static_cast<float>(momentum / count) * gradient[e];
        }
    }
    move(step, static_cast<float>(likelihood.slope / count));
    rows_seen_ += count;
    loss_seen_ -= likelihood.value;
    right_seen_ += totals.right;
}

/// Nothing changes unless everything is finite.
void Descent::move(Index step, float noise_slope) {
    const std::span<float> weights = fitted_.weights;
    for (Group& group : groups_) {
        const auto next = group.range.of(gradients_.row(0));
        if (group.role == Parameter::Role::statistic
                ? all_finite(next)
                : group.ascent.advance(group.range.of(weights), next, step, plan_.steps))
            continue;
        const auto part = std::ranges::find(fitted_.network.parts(), group.range.offset,
                                            [](const Network::Part& p) { return p.range.offset; });
        throw std::runtime_error(
            fmt::format("At step {}, {} is no longer finite. Lower the rate.", step + 1, part->name));
    }
    if (plan_.is_training &&
        noise_ascent_.advance({&fitted_.log_noise_precision, 1}, {&noise_slope, 1}, step, plan_.steps)) {
        fitted_.log_noise_precision = noise_slope;
    }
    for (const Group& group : groups_) {
        parallel_blocks(group.range.size, 0.1, [&](Index begin, Index end) {
            std::copy_n(&gradients_(0, group.range.offset + begin), end - begin, &weights[group.range.offset + begin]);
        });
    }
    fitted_.network.pack(weights, fitted_.packed.flat(), plan_.wanted);
}

void Descent::trace(Figures& figures) {
    figures.emplace_back("loss", loss_seen_ / rows_seen_);
    if (fitted_.likelihood != Likelihood::gaussian) figures.emplace_back("batch_accuracy", right_seen_ / rows_seen_);
    if (!plan_.noisy.empty()) figures.emplace_back("kl_nats", compression_ / 2);
    rows_seen_ = loss_seen_ = right_seen_ = 0;
}

void Descent::exchange(State& state) {
    state.field("weights", std::span(fitted_.weights));
    state.field("log_noise_precision", fitted_.log_noise_precision);
    for (Group& group : groups_) group.ascent.exchange(state, fmt::format("optimizer at {}", group.range.offset));
    noise_ascent_.exchange(state, "optimizer of the noise");
    state.field("rows_seen", rows_seen_);
    state.field("loss_seen", loss_seen_);
    state.field("right_seen", right_seen_);
    fitted_.network.pack(fitted_.weights, fitted_.packed.flat());
}

}  // namespace steinlab
