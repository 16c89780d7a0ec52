#include "suite.hpp"

#include <steinlab/environment.hpp>
#include <steinlab/model.hpp>
#include <steinlab/optimizer.hpp>
#include <steinlab/sampler.hpp>
#include <steinlab/schedule.hpp>
#include <steinlab/writer.hpp>

#include <fmt/format.h>

#include <cstring>

namespace steinlab {
namespace {

struct SampleData final : Data {
    Matrix<double> values = normal_points(60, 3, Random(1));

    void load(const Demand& demand, Random /*random*/) override {
        const bool has_classes =
            demand.response == Demand::Response::binary || demand.response == Demand::Response::classes;
        layout = {.shape = {values.cols}, .response = {"y"}};
        if (has_classes) layout.classes = {"no", "yes"};
        for (Index i = 0; i < values.rows; ++i) {
            const double y = values(i, 0) - values(i, 1) + std::sin(i);
            responses.push_back(!has_classes ? y : y > 0 ? 1 : 0);
            (i % 6 == 0 ? test_rows : training_rows).push_back(i);
        }
    }

    void gather(std::span<const Index> rows, View<double> inputs) const override { copy(rows, inputs); }
    void gather(std::span<const Index> rows, View<float> inputs) const override { copy(rows, inputs); }

    template <class T>
    void copy(std::span<const Index> rows, View<T> inputs) const {
        for (Index i = 0; i < inputs.rows; ++i) std::ranges::copy(values.row(rows[i]), inputs.row(i).begin());
    }
};

void check_schedule(Suite& suite) {
    suite.check("its weight is finite and not negative", [&] {
        const auto schedule = suite.make<Schedule>();
        for (int step = 0; step < 1000; ++step) {
            const double weight = schedule->weight(step / 1000.0);
            expect(weight >= 0 && std::isfinite(weight),
                   fmt::format("at a progress of {} it is {}.", step / 1000.0, weight));
        }
    });
}

template <class T>
void climb_a_hill(const Optimizer& optimizer) {
    constexpr Index steps = 2000;
    std::vector<T> x(1000, -1);
    Ascent<T> ascent;
    ascent.start(optimizer, std::ssize(x));
    for (Index step = 0; step < steps; ++step) {
        std::vector<T> next(x.size());
        std::ranges::transform(x, next.begin(), std::negate());
        expect(ascent.advance(x, next, step, steps), fmt::format("at step {} a move is not finite.", step + 1));
        x = next;
    }
    expect(std::ranges::all_of(x, [](T value) { return std::abs(value) < 0.2; }),
           fmt::format("from −1 it should reach the top at 0, and ends at {}.", x[0]));
}

void check_optimizer(Suite& suite) {
    suite.check("it climbs a parabola in both precisions", [&] {
        const auto optimizer = suite.make<Optimizer>();
        expect(optimizer->histories() >= 0 && optimizer->histories() <= 2, "it must have 0, 1 or 2 histories.");
        climb_a_hill<double>(*optimizer);
        climb_a_hill<float>(*optimizer);
    });
}

void check_init(Suite& suite) {
    suite.check("its points are finite, and the same on any threads", [&] {
        const auto init = suite.make<Init>();
        const auto data = suite.data({Demand::Response::binary});
        const auto target = init->make<Model>("logistic_regression");
        target->prepare(data.get());
        init->prepare(*target);
        expect_thread_safe([&] {
            return Problem{target.get(), init.get()}.starting_points(init->count().value_or(2000));
        });
    });
}

void check_data(Suite& suite) {
    suite.check("its rows fit its responses, and are the same on any threads", [&] {
        const auto data = suite.make<Data>();
        data->load({}, Random());
        expect(!data->training_rows.empty(), "it has no training rows.");
        std::vector<Index> rows = data->training_rows;
        rows.insert(rows.end(), data->test_rows.begin(), data->test_rows.end());
        std::ranges::sort(rows);
        expect(std::ranges::adjacent_find(rows) == rows.end(),
               "a row is listed twice, or for both training and testing.");
        expect(rows.front() >= 0 && rows.back() < std::ssize(data->responses), "a row has no response.");
        rows.resize(std::min<std::size_t>(rows.size(), 256));
        expect_thread_safe([&] {
            Matrix<double> inputs(std::ssize(rows), element_count(data->layout.shape));
            parallel_for(inputs.rows,
                         [&](Index i) { data->gather(std::span(rows).subspan(i, 1), inputs.slice(i, i + 1)); });
            expect(all_finite(inputs.flat()), "an input is not finite.");
            return inputs;
        });
    });
}

void check_environment(Suite& suite) {
    suite.check("a policy's score is finite, and the same on any threads", [&] {
        const auto target = suite.make<Environment>()->make<Target>(
            fmt::format("{{ type = 'policy', environment = {} }}", to_toml(suite.setting)));
        target->prepare(nullptr);
        const Matrix<double> points = Problem{target.get()}.starting_points(8);
        expect_thread_safe([&] {
            Matrix<double> scores(points.rows, points.cols);
            evaluate(*target, {.points = points, .score = scores});
            expect(all_finite(scores.flat()), "a state or a reward is not finite.");
            return scores;
        });
    });
}

void check_writer(Suite& suite) {
    suite.check("it names a plain file, and fills it", [&] {
        const auto writer = suite.make<Writer>();
        const std::string file = writer->file();
        expect(!file.empty() && file[0] != '.' && file.find('/') == std::string::npos,
               fmt::format(R"("{}" is not a plain name.)", file));
        const std::vector<std::string> names{"a", "b[1]", "b[2]"};
        expect(!writer->encode(Draws(2, 5, 3), normal_points(10, 3, Random()), names).empty(), "the file is empty.");
    });
}

void check_team(Suite& suite) {
    suite.check("alone, it is rank 0 of 1 and its sums are its own", [&] {
        const auto team = suite.make<Team>();
        team->join();
        std::array<Index, 2> counts{3, 4};
        team->sum(counts);
        expect(team->rank() == 0 && team->size() == 1 && counts[1] == 4 && team->leave(1), "it is not.");
    });
}

}  // namespace

void expect(bool holds, const std::string& fault) {
    if (!holds) throw std::logic_error(fault);
}

void expect_near(double found, double expected, double tolerance, const std::string& what) {
    expect(std::abs(found - expected) <= tolerance * std::max({1.0, std::abs(found), std::abs(expected)}),
           fmt::format("{} is {:.6g}, and should be {:.6g}.", what, found, expected));
}

Matrix<double> normal_points(Index rows, Index cols, Random random) {
    Matrix<double> points(rows, cols);
    for (double& value : points.flat()) value = random.normal();
    return points;
}

void expect_thread_safe(const std::function<Matrix<double>()>& work) {
    set_thread_count(1);
    const Matrix<double> expected = work();
    set_thread_count(4);
    for (int round = 0; round < 5; ++round) {
        const Matrix<double> found = work();
        expect(found.size() == expected.size() &&
                   std::memcmp(found.data, expected.data, found.size() * sizeof(double)) == 0,
               "its results differ from one call to the next. Keep scratch space in thread_local matrices, and take "
               "random numbers from the given stream.");
    }
}

std::shared_ptr<Data> Suite::data(const Demand& demand) {
    auto sample =
        std::static_pointer_cast<Data>(assembly_.make(Data::kind, {std::string("sample"), setting.source}, "data"));
    sample->load(demand, Random());
    return sample;
}

void Suite::check(const std::string& name, const std::function<void()>& test) {
    Finding finding{name, ""};
    const int threads = thread_count();
    try {
        test();
    } catch (const InputError&) {
        throw;
    } catch (const std::logic_error& error) {
        finding.fault = error.what();
    } catch (const std::exception& error) {
        finding.fault = fmt::format("it threw: {}", error.what());
    }
    set_thread_count(threads);
    findings.push_back(finding);
}

std::vector<Finding> check_conformance(Registry registry, const std::string& kind, const Setting& setting) {
    static const std::map<std::string, void (*)(Suite&)> checks{{"data", check_data},
                                                                {"distribution", check_distribution},
                                                                {"environment", check_environment},
                                                                {"init", check_init},
                                                                {"kernel", check_kernel},
                                                                {"layer", check_layer},
                                                                {"model", check_target},
                                                                {"optimizer", check_optimizer},
                                                                {"sampler", check_algorithm},
                                                                {"schedule", check_schedule},
                                                                {"target", check_target},
                                                                {"team", check_team},
                                                                {"trainer", check_algorithm},
                                                                {"writer", check_writer}};
    Registry::require_kind(kind);
    registry.add(Data::kind, "sample", [] { return std::make_shared<SampleData>(); });
    Suite suite(registry, kind, setting);
    checks.at(kind)(suite);
    return suite.findings;
}

}  // namespace steinlab
