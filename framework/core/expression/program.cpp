// Operations on long arrays of one length run as a loop over tiles, and an array that only its own loop reads is
// never held whole. Loops are sorted into stages: one that needs another's finished result comes in a later stage.
#include <steinlab/errors.hpp>
#include <steinlab/program.hpp>

#include "operation.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>
#include <numeric>
#include <unordered_map>

namespace steinlab {
namespace {

/// Arrays up to this length are not cut up.
constexpr Index short_array = 64;
/// Numbers in a tile. Several tiles fit the first-level cache.
constexpr Index tile_size = 1536;
constexpr Index most_lanes = 32;
/// Of one thread's arrays: fewer lanes are used past the first, and the second is the limit.
constexpr Index roomy_numbers = Index{1} << 23;
constexpr Index most_numbers = Index{1} << 29;

struct Step {
    std::shared_ptr<const Operation> operation;
    std::vector<Index> operands;
    Flow flow;
    /// The length of its loop, or 0 if it runs in one call.
    Index loop = 0;
    Index stage = 0;
    /// Held whole, from element `place` on; or else in tile number `place`.
    bool is_whole = true;
    Index place = 0;

    Code code() const { return operation->code; }
    /// Its tile is the same all along the loop.
    bool is_invariant() const { return !is_whole && code() == Code::spread && operation->operands[0]->size == 1; }
};

/// Lists each distinct operation once, and spreads out the operands that lack lanes or elements.
class Lowering {
public:
    explicit Lowering(std::vector<Step>& steps) : steps_(steps) {}

    std::vector<Index> add_all(const std::vector<Expression>& outputs) {
        std::unordered_map<const Operation*, Index> numbers;
        for (const auto& operation : in_order(outputs)) {
            std::vector<Index> operands;
            for (const auto& operand : operation->operands) {
                const Code code = operation->code;
                const bool is_raw =
                    code == Code::spread || (operands.empty() && (code == Code::product || code == Code::coproduct));
                const Index number = numbers.at(operand.get());
                operands.push_back(is_raw ? number
                                          : in_lanes(number, code == Code::map ? operation->size : operand->size));
            }
            numbers[operation.get()] = add(operation, std::move(operands));
        }
        std::vector<Index> results;
        results.reserve(outputs.size());
        for (const Expression& output : outputs)
            results.push_back(in_lanes(numbers.at(output.operation().get()), output.size()));
        return results;
    }

private:
    Index in_lanes(Index number, Index size) {
        const auto source = steps_[number].operation;
        if (source->code != Code::constant && source->size == size) return number;
        const auto spread = std::make_shared<Operation>(Code::spread, size);
        spread->operands = {source};
        return add(spread, {number});
    }

    Index add(const std::shared_ptr<const Operation>& operation, std::vector<Index> operands) {
        const Code code = operation->code;
        std::vector<Index> key{static_cast<Index>(code), operation->size, operation->cols,
                               std::bit_cast<Index>(operation->function)};
        key.insert(key.end(), operands.begin(), operands.end());
        if (operation->places)
            key.push_back(code == Code::slice ? operation->places->front()
                                              : std::bit_cast<Index>(operation->places.get()));
        if (code == Code::constant)
            key.push_back(operation->size == 1 ? std::bit_cast<Index>(operation->values[0])
                                               : std::bit_cast<Index>(operation.get()));
        const auto [found, is_new] = known_.try_emplace(std::move(key), std::ssize(steps_));
        if (is_new) steps_.push_back({operation, std::move(operands), flow_of(*operation)});
        return found->second;
    }

    std::vector<Step>& steps_;
    std::map<std::vector<Index>, Index> known_;
};

}  // namespace

struct Program::Plan {
    std::vector<Step> steps;
    std::vector<Index> outputs;
    /// The steps that compute something, loop by loop.
    std::vector<std::vector<Index>> loops;
    Index elements = 0;
    Index tiles = 0;
    double nanoseconds = 0;

    explicit Plan(const std::vector<Expression>& expressions) : outputs(Lowering(steps).add_all(expressions)) {
        assign_stages();
        form_loops();
        place_whole_arrays();
        for (const std::vector<Index>& loop : loops) place_tiles(loop);
    }

    /// Whether operand `k` can be handed over tile by tile.
    bool streams(const Step& step, Index k) const {
        const Step& source = steps[step.operands[k]];
        return k >= step.flow.first_tiled && source.flow.is_tiled && source.loop > 0 && source.loop == step.loop;
    }

    /// In a stage the single calls come first, then the loops. A loop's steps are put off until they are needed.
    void assign_stages() {
        const auto gap = [&](const Step& step, Index k) {
            return steps[step.operands[k]].loop > 0 && !streams(step, k) ? 1 : 0;
        };
        for (Step& step : steps) {
            const bool has_tiles = step.flow.is_tiled || step.flow.first_tiled < std::ssize(step.operands);
            if (has_tiles && step.flow.extent > short_array) step.loop = step.flow.extent;
            for (Index k = 0; k < std::ssize(step.operands); ++k)
                step.stage = std::max(step.stage, steps[step.operands[k]].stage + gap(step, k));
        }
        std::vector<std::optional<Index>> latest(steps.size());
        for (Index s = std::ssize(steps) - 1; s >= 0; --s) {
            Step& step = steps[s];
            if (step.loop > 0 && step.flow.is_tiled) step.stage = latest[s].value_or(step.stage);
            step.is_whole = step.loop == 0 || !step.flow.is_tiled;
            for (Index k = 0; k < std::ssize(step.operands); ++k) {
                auto& limit = latest[step.operands[k]];
                limit = std::min(limit.value_or(step.stage), step.stage - gap(step, k));
            }
        }
    }

    void form_loops() {
        std::map<std::pair<Index, Index>, std::vector<Index>> sorted;
        for (Index s = 0; s < std::ssize(steps); ++s) {
            const Step& step = steps[s];
            for (Index k = 0; k < std::ssize(step.operands); ++k)
                steps[step.operands[k]].is_whole |= !streams(step, k) || steps[step.operands[k]].stage != step.stage;
            if (step.code() == Code::constant || step.code() == Code::input || step.code() == Code::slice) continue;
            sorted[{step.stage, step.loop}].push_back(s);
            const bool is_product = step.code() == Code::product || step.code() == Code::coproduct;
            nanoseconds += 1 + 0.1 * static_cast<double>(step.flow.extent) +
                           (is_product ? 0.02 * static_cast<double>(step.operation->operands[0]->size) : 0);
        }
        for (const Index output : outputs) steps[output].is_whole = true;
        for (auto& [key, members] : sorted) loops.push_back(std::move(members));
    }

    void place_whole_arrays() {
        for (Step& step : steps) {
            if (!step.is_whole || step.code() == Code::constant) continue;
            const bool is_alias = step.code() == Code::slice;
            step.place = is_alias ? steps[step.operands[0]].place + step.operation->places->front() : elements;
            elements += is_alias ? 0 : step.operation->size;
        }
        if (elements > most_numbers)
            throw InputError(fmt::format("it needs {} numbers at once, and the limit is {}.", elements, most_numbers));
    }

    /// A tile is used again as soon as its last reader has run, or by that reader itself.
    void place_tiles(const std::vector<Index>& loop) {
        std::unordered_map<Index, Index> last_reader;
        for (const Index s : loop) {
            for (const Index operand : steps[s].operands) last_reader[operand] = s;
        }
        std::vector<Index> spare;
        Index used = 0;
        for (const Index s : loop) {
            for (const Index operand : steps[s].operands) {
                if (steps[operand].is_whole || steps[operand].is_invariant() || last_reader[operand] != s) continue;
                spare.push_back(steps[operand].place);
                last_reader[operand] = -1;
            }
            if (steps[s].is_whole) continue;
            const bool is_new = spare.empty() || steps[s].is_invariant();
            steps[s].place = is_new ? used++ : spare.back();
            if (!is_new) spare.pop_back();
        }
        tiles = std::max(tiles, used);
    }

    /// The tiles come first in `memory`.
    double* address(const Step& step, double* memory, Index lanes, Index begin) const {
        return memory + (step.is_whole ? tiles * tile_size + (step.place + begin) * lanes : step.place * tile_size);
    }

    void run(double* memory, Index lanes) const {
        thread_local std::vector<const double*> held;
        std::vector<const double*>& sources = held;
        for (const std::vector<Index>& loop : loops) {
            const Index length = steps[loop[0]].loop;
            for (Index begin = 0; begin < std::max<Index>(length, 1); begin += tile_size / lanes) {
                for (const Index s : loop) {
                    const Step& step = steps[s];
                    if (begin > 0 && step.is_invariant()) continue;
                    sources.clear();
                    for (const Index operand : step.operands) {
                        const Step& source = steps[operand];
                        const Index first = std::ssize(sources) >= step.flow.first_tiled ? begin : 0;
                        sources.push_back(source.code() == Code::constant ? source.operation->values.data()
                                                                          : address(source, memory, lanes, first));
                    }
                    const Index end = length > 0 ? std::min(length, begin + tile_size / lanes) : step.flow.extent;
                    execute(*step.operation, {lanes, begin, end, sources.data(),
                                              address(step, memory, lanes, step.flow.is_tiled ? begin : 0)});
                }
            }
        }
    }
};

Program::Program(const std::vector<Expression>& outputs) : plan_(std::make_shared<Plan>(outputs)) {}

double Program::nanoseconds() const {
    return plan_->nanoseconds;
}

void Program::run(View<const double> points, std::initializer_list<View<double>> results) const {
    thread_local Matrix<double> workspace;
    const Plan& plan = *plan_;
    const auto input = std::ranges::find(plan.steps, Code::input, &Step::code);
    const Index widest = plan.elements * most_lanes <= roomy_numbers ? most_lanes
                         : plan.elements * 8 <= most_numbers / 4     ? 8
                                                                     : 1;
    for (Index first = 0, lanes = 0; first < points.rows; first += lanes) {
        const Index left = points.rows - first;
        lanes = std::min<Index>(widest, left == 1 ? 1 : left <= 8 ? 8 : left <= 24 ? 16 : most_lanes);
        const Index count = std::min(lanes, left);
        double* memory = workspace.resize(1, plan.tiles * tile_size + plan.elements * lanes).data;
        // Spare lanes repeat the last point, as junk in them could take the slow paths of exp and log.
        for (Index l = 0; l < lanes && input != plan.steps.end(); ++l) {
            const double* point = &points(first + std::min(l, count - 1), 0);
            double* to = plan.address(*input, memory, lanes, 0) + l;
            for (Index k = 0; k < points.cols; ++k) to[k * lanes] = point[k];
        }
        plan.run(memory, lanes);
        const Index* output = plan.outputs.data();
        for (const View<double>& result : results) {
            const double* from = plan.address(plan.steps[*output++], memory, lanes, 0);
            for (Index l = 0; l < count; ++l) {
                for (Index k = 0; k < result.cols; ++k) result(first + l, k) = from[k * lanes + l];
            }
        }
    }
}

}  // namespace steinlab
