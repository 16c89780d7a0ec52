#include <steinlab/init.hpp>
#include <steinlab/table.hpp>

#include <fmt/format.h>

#include <numeric>

namespace {

using namespace steinlab;

struct File final : Init {
    std::filesystem::path path;
    TableFormat format;

    void declare(Options& options) override {
        options.add("path", path, "A table with a particle to a row, on the parameters' own scale").required();
        format.declare(options);
    }

    void prepare(const Target& target) override {
        const Table table = read_table(path, format);
        const std::vector<Index> columns = columns_for(table, target.names());
        std::vector<double> values(columns.size());
        points = Matrix<double>(table.cells.rows, target.dimension());
        for (Index i = 0; i < points.rows; ++i) {
            for (std::size_t k = 0; k < columns.size(); ++k) {
                values[k] = table.cells(i, columns[k]);
                if (!std::isnan(values[k])) continue;
                throw InputError(fmt::format(R"({} holds "{}", which is not a number.)", table.locate(i, columns[k]),
                                             table.text(i, columns[k])));
            }
            target.unconstrain(values, points.row(i));
            if (!all_finite(points.row(i)))
                throw InputError(fmt::format("{}:{}: this row is not within the parameters' bounds.", path.string(),
                                             table.lines[i]));
        }
    }

    void draw(Index index, Random& /*random*/, std::span<double> point) const override {
        std::ranges::copy(points.row(index), point.begin());
    }

    std::optional<Index> count() const override { return points.rows; }

private:
    /// By name if the file has all of the target's names, and otherwise by order.
    std::vector<Index> columns_for(const Table& table, const Target::Names& names) const {
        std::vector<Index> columns;
        for (const std::string& name : names.parameters) {
            const Index place = std::ssize(columns);  // where a particles.csv has it
            const auto column = place < table.cells.cols && table.names[place] == name ? place : table.find(name);
            if (!column) break;
            columns.push_back(*column);
        }
        const std::size_t wanted = names.parameters.size();
        if (columns.size() == wanted) return columns;
        if (table.names.size() != wanted) {
            refuse("path", fmt::format(R"(has {} columns for {} parameters, and none of them is called "{}".)",
                                       table.names.size(), wanted, names.parameters[columns.size()]));
        }
        columns.resize(wanted);
        std::iota(columns.begin(), columns.end(), 0);
        return columns;
    }

    Matrix<double> points;
};

}  // namespace

STEINLAB_PLUGIN(File, "file", "The rows of a table, such as an earlier run's particles.csv");
