#include <steinlab/data.hpp>

namespace {

using namespace steinlab;

struct Mine final : Data {
    int count = 400;
    Matrix<double> points;

    void declare(Options& options) override { options.add("rows", count, "How many to make").at_least(10); }

    void load(const Demand& /*demand*/, Random random) override {
        layout.shape = {2};
        layout.response.column = "class";
        layout.classes = {"left", "right"};
        points = Matrix<double>(count, 2);
        for (Index i = 0; i < count; ++i) {
            responses.push_back(i % 2 == 0 ? 0 : 1);
            points(i, 0) = responses[i] + random.normal();
            points(i, 1) = random.normal();
            (i % 5 == 0 ? test_rows : training_rows).push_back(i);
        }
    }

    void gather(std::span<const Index> rows, View<double> inputs) const override { copy(rows, inputs); }
    void gather(std::span<const Index> rows, View<float> inputs) const override { copy(rows, inputs); }

    template <class T>
    void copy(std::span<const Index> rows, View<T> inputs) const {
        for (Index i = 0; i < inputs.rows; ++i) std::ranges::copy(points.row(rows[i]), inputs.row(i).begin());
    }
};

}  // namespace

STEINLAB_PLUGIN(Mine, "example", "Two interleaved classes of points in the plane");
