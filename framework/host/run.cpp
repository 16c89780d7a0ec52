#include "run.hpp"

#include "checkpoint.hpp"
#include "stopwatch.hpp"

#include <steinlab/parallel.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

/// The first step, the last, and evenly spaced ones between: a hundred, if that costs little.
bool is_traced(Index done, Index steps) {
    const Index rows = std::clamp<Index>(steps / 20, 1, 100);
    return done == 1 || done * rows / steps != (done - 1) * rows / steps;
}

void exchange_trace(State& state, std::vector<TraceRow>& trace) {
    // The names of all figures in a row, each ended by a zero; and for each row its step, time, count and values.
    std::vector<char> names;
    std::vector<double> numbers;
    for (const TraceRow& row : trace) {
        numbers.insert(numbers.end(),
                       {static_cast<double>(row.step), row.seconds, static_cast<double>(row.figures.size())});
        for (const auto& [name, value] : row.figures) {
            names.insert(names.end(), name.c_str(), name.c_str() + name.size() + 1);
            numbers.push_back(value);
        }
    }
    state.field("run.trace.names", names);
    state.field("run.trace.numbers", numbers);
    trace.clear();
    auto name = names.begin();
    for (std::size_t at = 0; at < numbers.size();) {
        TraceRow& row = trace.emplace_back(TraceRow{static_cast<Index>(numbers.at(at)), {}, numbers.at(at + 1)});
        auto count = static_cast<Index>(numbers.at(at + 2));
        for (at += 3; count-- > 0 && name != names.end(); ++at) {
            const auto end = std::find(name, names.end() - 1, '\0');
            row.figures.emplace_back(std::string(std::exchange(name, end + 1), end), numbers.at(at));
        }
    }
}

}  // namespace

Run::Run(Experiment& experiment, std::optional<State::Fields> saved)
    : experiment_(experiment), algorithm_(experiment.algorithm()), assessment_(Assessment::of(experiment)) {
    try {
        algorithm_.set_up();
        assessment_->watch(0);
    } catch (const std::exception& error) {
        results_.failure = error.what();
    }
    if (!saved) return;
    State state(std::move(*saved));
    exchange(state);
}

void Run::exchange(State& state) {
    algorithm_.exchange(state);
    assessment_->exchange(state);
    state.numbers("run.progress", results_.steps, results_.step_seconds, best_score_, best_step_, is_stopped_);
    state.field("run.best", best_state_);
    exchange_trace(state, results_.trace);
}

State::Fields Run::save() {
    State state;
    exchange(state);
    return state.fields();
}

void Run::take_steps(const Observer& observer) {
    try {
        while (!has_failed() && !is_over()) {
            take_step();
            if (observer && !observer(results_.steps, algorithm_.steps())) return;
        }
    } catch (const std::exception& error) {
        results_.failure = error.what();
    }
}

void Run::take_step() {
    TraceRow row{results_.steps + 1, {}};
    const bool traced = is_traced(row.step, algorithm_.steps());
    const Stopwatch stepping;
    {
        const Solitude solitude(pacer_.is_alone());
        algorithm_.step(results_.steps, traced ? &row.figures : nullptr);
    }
    const double seconds = stepping.seconds();
    pacer_.record(seconds);
    row.seconds = results_.step_seconds += seconds;
    assessment_->watch(++results_.steps);
    if (!traced) return;
    assessment_->trace(row);
    if (experiment_.stops_early()) watch_validation(row);
    results_.trace.push_back(std::move(row));
}

void Run::watch_validation(const TraceRow& row) {
    if (const auto score = find_figure(row.figures, "validation_log_likelihood"); score && *score > best_score_) {
        State state;
        algorithm_.exchange(state);
        const std::string bytes = encode_checkpoint(state.fields());
        best_state_.assign(bytes.begin(), bytes.end());
        std::tie(best_score_, best_step_) = std::pair(*score, row.step);
    }
    is_stopped_ = best_step_ > 0 && static_cast<double>(row.step - best_step_) >
                                        *experiment_.patience * static_cast<double>(algorithm_.steps());
}

Results Run::finish() {
    results_.gradient_evaluations = algorithm_.gradient_evaluations();
    if (!has_failed() && !is_over()) results_.failure = fmt::format("Interrupted after step {}.", results_.steps);
    try {
        if (!has_failed() && best_step_ > 0) {
            State best(decode_checkpoint({best_state_.data(), best_state_.size()}).value());
            algorithm_.exchange(best);
            results_.metrics.emplace_back("best_step", best_step_);
        }
        if (!has_failed()) assessment_->conclude(results_);
    } catch (const std::exception& error) {
        results_.failure = error.what();
    }
    assessment_->keep_state(results_);
    return std::move(results_);
}

}  // namespace steinlab
