#include "policy_target.hpp"

#include <fmt/format.h>

#include <numeric>

namespace steinlab {

/// Turn t of episode e is row t · episodes + e. An episode that has ended stays as it is and earns nothing.
struct PolicyTarget::Rollout {
    Matrix<float> weights, packed, seen, pulls, gradient;
    /// Turns × episodes.
    Matrix<double> rewards;
    Matrix<double> states, before, rows;
    Network::Tape tape;
    Index turns = 0;

    Network::Setup setup() const { return {weights.flat(), packed.flat()}; }
};

void PolicyTarget::declare(Options& options) {
    Option& environment = options.add("environment", environment_, "The task");
    if (environment_.fallback.empty()) environment.required();
    options.add("hidden", hidden_, "tanh units between the state and the actions' logits; with 0 the policy is linear")
        .at_least(0)
        .at_most(1e4);
    options.add("episodes", episodes_, "For each estimate of a particle's score").at_least(2).at_most(1e6);
    options.add("temperature", temperature_, "Higher ones keep the policies further apart").positive();
    options.add("discount", discount_, "Of later rewards, in the score").above(0).at_most(1);
}

void PolicyTarget::prepare(const Data* /*data*/) {
    sizes_ = environment_->sizes();
    if (sizes_.state < 1 || sizes_.actions < 2 || sizes_.horizon < 1)
        refuse("environment", "needs a state, two actions and a turn.");
    if (static_cast<double>(sizes_.horizon) * episodes_ * static_cast<double>(sizes_.state + sizes_.actions) > 1 << 28)
        refuse("episodes", "would need more than the limit of 2^28 numbers.");
    const auto linear = [&](Index units) {
        return make<Layer>(fmt::format("{{ type = 'linear', units = {} }}", units));
    };
    std::vector<std::shared_ptr<Layer>> layers;
    if (hidden_ > 0) layers = {linear(hidden_), make<Layer>("tanh")};
    layers.push_back(linear(sizes_.actions));
    network_ = Network({sizes_.state}, layers);
}

PolicyTarget::Rollout& PolicyTarget::play(std::span<const double> point, Random random) const {
    thread_local Rollout held;
    Rollout& r = held;
    const Index n = episodes_;
    std::ranges::copy(point, r.weights.resize(1, dimension()).data);
    network_.pack(r.weights.flat(), r.packed.resize(1, network_.packed_count()).flat());
    r.seen.resize(sizes_.horizon * n, sizes_.state);
    r.pulls.resize(sizes_.horizon * n, sizes_.actions);
    r.rewards.resize(sizes_.horizon, n);
    r.states.resize(sizes_.state, n);
    for (Index e = 0; e < n; ++e) {
        environment_->reset(random, r.before.resize(1, sizes_.state).flat());
        for (Index k = 0; k < sizes_.state; ++k) r.states(k, e) = r.before.data[k];
    }
    r.rows.resize(3, n);
    double *actions = &r.rows(0, 0), *ends = &r.rows(1, 0), *alive = &r.rows(2, 0);
    std::fill_n(alive, n, 1);
    for (r.turns = 0; r.turns < sizes_.horizon && std::ranges::count(r.rows.row(2), 1) > 0; ++r.turns) {
        const View<float> seen = r.seen.slice(r.turns * n, (r.turns + 1) * n);
        const View<float> pulls = r.pulls.slice(r.turns * n, (r.turns + 1) * n);
        for (Index e = 0; e < n; ++e) {
            for (Index k = 0; k < seen.cols; ++k) seen(e, k) = static_cast<float>(r.states(k, e));
        }
        std::ranges::copy(network_.forward(r.setup(), seen, r.tape).flat(), pulls.data);
        for (Index e = 0; e < n; ++e) {
            const float top = std::ranges::max(pulls.row(e));
            for (float& logit : pulls.row(e)) logit -= top;
        }
        vector_for(pulls.size(), [=](Index k) { pulls.data[k] = decay_exp(pulls.data[k]); });
        // The gradient of log π(action) by the logits is the action's indicator less the chances.
        for (Index e = 0; e < n; ++e) {
            const float total = std::accumulate(pulls.row(e).begin(), pulls.row(e).end(), 0.0F);
            Index action = 0;
            for (double left = random.uniform() * total; action + 1 < pulls.cols && (left -= pulls(e, action)) > 0;)
                ++action;
            for (Index a = 0; a < pulls.cols; ++a)
                pulls(e, a) = static_cast<float>(alive[e]) * ((a == action ? 1.0F : 0.0F) - pulls(e, a) / total);
            actions[e] = static_cast<double>(action);
        }
        r.before.assign(r.states);
        std::fill_n(ends, n, 0);
        double* rewards = &r.rewards(r.turns, 0);
        environment_->step({r.states, actions, rewards, ends, random});
        vector_for(n, [=](Index e) {
            rewards[e] = alive[e] != 0 ? rewards[e] : 0;
            alive[e] = ends[e] != 0 ? 0 : alive[e];
        });
        vector_for(sizes_.state, n, [alive, now = View(r.states), before = View(r.before)](Index k, Index e) {
            now(k, e) = alive[e] != 0 ? now(k, e) : before(k, e);
        });
    }
    return r;
}

void PolicyTarget::write_score(Rollout& r, std::span<double> score) const {
    const Index n = episodes_;
    const auto returns = r.rows.row(0);
    std::ranges::fill(returns, 0);
    for (Index t = r.turns - 1; t >= 0; --t) {
        for (Index e = 0; e < n; ++e) returns[e] = r.rewards(t, e) + discount_ * returns[e];
        const double mean = std::accumulate(returns.begin(), returns.end(), 0.0) / episodes_;
        for (Index e = 0; e < n; ++e) {
            for (float& pull : r.pulls.row(t * n + e))
                pull *= static_cast<float>((returns[e] - mean) / (episodes_ - 1));
        }
    }
    std::ranges::fill(r.gradient.resize(1, dimension()).flat(), 0.0F);
    for (Index first = 0; first < r.turns * n; first += network_.block_rows()) {
        const Index last = std::min(r.turns * n, first + network_.block_rows());
        network_.forward(r.setup(), r.seen.slice(first, last), r.tape);
        network_.backward(r.pulls.slice(first, last), r.tape, r.gradient.flat());
    }
    for (Index k = 0; k < dimension(); ++k) score[k] = r.gradient.data[k] / temperature_;
}

void PolicyTarget::evaluate(const Query& query) const {
    for (Index i = 0; i < query.points.rows; ++i)
        write_score(play(query.points.row(i), query.random.stream(query.first + i)), query.score.row(i));
}

Target::Names PolicyTarget::names() const {
    Names names;
    for (const Network::Part& part : network_.parts())
        std::ranges::move(element_names(part.name, part.shape), std::back_inserter(names.parameters));
    return names;
}

void PolicyTarget::start(Random& random, std::span<double> point) const {
    std::vector<float> weights(point.size());
    network_.initialize(random, {}, weights);
    std::ranges::copy(weights, point.begin());
}

void PolicyTarget::measure(View<const double> particles, Random random, Figures& figures) const {
    std::vector<double> returns(particles.rows);
    parallel_for(particles.rows, [&](Index i) {
        const Rollout& rollout = play(particles.row(i), random.stream(i));
        returns[i] =
            std::accumulate(rollout.rewards.data, rollout.rewards.data + rollout.turns * episodes_, 0.0) / episodes_;
    });
    figures.emplace_back("mean_return",
                         std::accumulate(returns.begin(), returns.end(), 0.0) / static_cast<double>(particles.rows));
    figures.emplace_back("worst_return", std::ranges::min(returns));
}

std::optional<Verdict> PolicyTarget::judge(const Figures& metrics) const {
    const double mean = find_figure(metrics, "mean_return").value_or(NAN);
    const auto goal = environment_->goal();
    const std::string text =
        fmt::format("Policies are judged on their returns, whose mean in fresh episodes is {:.4g}.", mean);
    return Verdict{
        goal && mean >= *goal,
        {text, goal ? fmt::format("The task counts as solved at {:.4g}.", *goal) : "The environment sets no goal."}};
}

}  // namespace steinlab
