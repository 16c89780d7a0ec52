#include "formula/forecaster.hpp"
#include "formula/posterior.hpp"

#include <steinlab/density.hpp>

#include <fmt/format.h>

#include <mutex>

namespace {

using namespace steinlab;
using namespace steinlab::formula;

class Formula final : public Target {
public:
    void declare(Options& options) override {
        options.add("model", text_, "The parameters, priors and likelihood: see docs/formulas.md").required();
    }

    void open() override {
        locating([&] { script_.emplace(text_, *this); });
    }

    std::optional<Demand> demand() const override {
        return Demand{.variables = script_ ? script_->variables : std::vector<Demand::Variable>()};
    }

    void prepare(const Data* data) override {
        data_ = data;
        locating([&] {
            const Posterior& posterior = posterior_.emplace(*script_, data);
            try {
                density_ = DensityProgram(posterior.log_density, posterior.score);
                reported_ = Program({posterior.reported});
            } catch (const InputError& error) {
                throw Fault{0, fmt::format("the formula is too large: {}", error.what())};
            }
        });
        if (data != nullptr)
            prepare_predictions(*data, is_predicting(data) ? data->layout.constants : posterior_->constants);
    }

    Index dimension() const override { return posterior_->dimension; }
    Cost cost(Index /*batch*/) const override { return density_.cost(); }

    void evaluate(const Query& query) const override { density_.evaluate(query); }

    std::string explain(std::span<const double> point) const override {
        std::vector<Expression> values;
        for (const auto& witness : posterior_->witnesses) values.push_back(witness.value);
        std::vector<double> found(values.size());
        run_one(Program({concatenate(values)}), point, found);
        const auto failing = std::ranges::find_if(found, [](double value) { return !std::isfinite(value); });
        if (failing == found.end()) return {};
        const auto& [value, offset, cause] = posterior_->witnesses[failing - found.begin()];
        return fmt::format("{}: {}.", origin->locate_in("model", offset), cause);
    }

    Names names() const override { return posterior_->names; }

    void constrain(std::span<const double> point, std::span<double> values) const override {
        run_one(reported_, point, values);
    }

    void unconstrain(std::span<const double> parameters, std::span<double> point) const override {
        std::call_once(has_inverse_, [&] {
            Scope scope(*script_, data_);
            inverse_ = Program({concatenate(bind_values(*script_, scope, Expression::input(std::ssize(parameters))))});
        });
        run_one(inverse_, parameters, point);
    }

    void start(Random& random, std::span<double> point) const override {
        for (double& coordinate : point) coordinate = 4 * random.uniform() - 2;
    }

    std::map<std::string, Array> constants() const override {
        return forecaster_ ? forecaster_->constants() : Constants();
    }

    std::optional<Predictions> predict(View<const double> particles, const Data& data, std::span<const Index> rows,
                                       Detail detail) const override {
        if (!forecaster_) return std::nullopt;
        const Matrix<double> values = steinlab::constrain(*this, particles);
        return locating([&] { return forecaster_->predict(values.columns(0, width()), data, rows, detail); });
    }

private:
    Index width() const { return std::ssize(posterior_->names.parameters); }

    static void run_one(const Program& program, std::span<const double> input, std::span<double> output) {
        program.run({input.data(), 1, std::ssize(input)}, {View(output.data(), 1, std::ssize(output))});
    }

    /// Turns a Fault into an error that points into the recipe.
    template <class Work>
    std::invoke_result_t<Work> locating(Work work) const {
        try {
            return work();
        } catch (const Fault& fault) {
            throw InputError(fmt::format("{}: {}", origin->locate_in("model", fault.offset), fault.message));
        }
    }

    /// A formula that cannot predict is still a posterior, unless there are rows that wait for predictions.
    void prepare_predictions(const Data& data, const Constants& constants) {
        const bool has_held_rows = !data.test_rows.empty() || !data.validation_rows.empty();
        const Statement* line = script_->line_of(data.layout.response.column);
        if (line == nullptr && has_held_rows) {
            refuse("",
                   "cannot predict rows: that needs a line with a column on the left of its ~, and data.response if "
                   "there are several.");
        }
        if (line == nullptr) return;
        locating([&] {
            try {
                forecaster_.emplace(*script_, *line, data, constants, width());
            } catch (const Fault& fault) {
                if (has_held_rows) throw Fault{fault.offset, "for rows to be predicted: " + fault.message};
            }
        });
    }

    std::string text_;

    const Data* data_ = nullptr;
    std::optional<Script> script_;
    std::optional<Posterior> posterior_;
    std::optional<Forecaster> forecaster_;
    DensityProgram density_;
    Program reported_;
    mutable std::once_flag has_inverse_;
    mutable Program inverse_;
};

}  // namespace

STEINLAB_PLUGIN(Formula, "formula", "Your own posterior, in a few lines of the recipe");
