#include <steinlab/writer.hpp>

#include <fmt/format.h>
#include <netcdf.h>
#include <netcdf_mem.h>

#include <mutex>
#include <numeric>

namespace {

using namespace steinlab;

/// The HDF5 library beneath netCDF takes one thread at a time.
std::mutex library;

void check(int status) {
    if (status != NC_NOERR) throw std::runtime_error(fmt::format("Cannot make posterior.nc: {}.", nc_strerror(status)));
}

/// The columns `name[...]`, as one array.
struct Variable {
    std::string name;
    std::vector<Index> columns{};
    /// By column: the texts between its brackets.
    std::vector<std::vector<std::string>> subscripts{};
};

std::vector<Variable> variables_in(std::span<const std::string> names) {
    std::vector<Variable> variables;
    for (Index k = 0; k < std::ssize(names); ++k) {
        const std::string& name = names[k];
        const std::size_t open = name.ends_with(']') ? name.find('[') : std::string::npos;
        if (variables.empty() || variables.back().name != name.substr(0, open))
            variables.push_back({name.substr(0, open)});
        variables.back().columns.push_back(k);
        auto& parts = variables.back().subscripts.emplace_back();
        if (open == std::string::npos) continue;
        const std::string inner = name.substr(open + 1, name.size() - open - 2);
        const bool is_numeric = inner.find_first_not_of("0123456789,") == std::string::npos;
        parts.emplace_back();
        for (const char letter : inner) (letter == ',' && is_numeric ? parts.emplace_back() : parts.back() += letter);
    }
    return variables;
}

/// A group whose variables start with the axes `chain` and `draw`.
class Group {
public:
    Group(int file, const char* name, const Draws& draws) : count_(draws.points.rows) {
        check(nc_def_grp(file, name, &id_));
        axes_ = {numbered_axis("chain", draws.chains, 0), numbered_axis("draw", draws.length, 0)};
    }

    void add(const char* name, int type, std::span<const double> values, std::vector<int> axes = {}) const {
        axes.insert(axes.begin(), axes_.begin(), axes_.end());
        int id = 0;
        check(nc_def_var(id_, name, type, static_cast<int>(axes.size()), axes.data(), &id));
        if (type == NC_BYTE) check(nc_put_att_text(id_, id, "dtype", 4, "bool"));  // as xarray stores a flag
        check(nc_put_var_double(id_, id, values.data()));
    }

    void add(const Variable& variable, View<const double> values) const {
        std::string name = variable.name;
        std::ranges::replace(name, '/', '_');
        if (name == "chain" || name == "draw" || name.empty() || std::ispunct(static_cast<unsigned char>(name[0])) != 0)
            name.insert(0, "_");
        std::vector<int> axes;
        std::vector<Index> places(variable.columns.size());
        Index size = 1;
        for (std::size_t axis = 0; axis < variable.subscripts[0].size(); ++axis) {
            std::map<std::string, Index> known;
            std::vector<const char*> labels;
            for (const auto& parts : variable.subscripts) {
                if (known.emplace(parts.at(axis), known.size()).second) labels.push_back(parts[axis].c_str());
            }
            for (std::size_t e = 0; e < places.size(); ++e)
                places[e] = places[e] * std::ssize(labels) + known[variable.subscripts[e][axis]];
            axes.push_back(labelled_axis(fmt::format("{}_dim_{}", name, axis), labels));
            size *= std::ssize(labels);
        }
        std::vector<double> array(count_ * size, NAN);
        for (Index i = 0; i < count_; ++i) {
            for (std::size_t e = 0; e < places.size(); ++e)
                array[i * size + places[e]] = values(i, variable.columns[e]);
        }
        add(name.c_str(), NC_DOUBLE, array, axes);
    }

private:
    std::pair<int, int> define_axis(const std::string& name, Index size, int type) const {
        std::pair<int, int> ids;
        check(nc_def_dim(id_, name.c_str(), size, &ids.first));
        check(nc_def_var(id_, name.c_str(), type, 1, &ids.first, &ids.second));
        return ids;
    }

    int numbered_axis(const std::string& name, Index size, int first) const {
        const auto [axis, variable] = define_axis(name, size, NC_INT);
        std::vector<int> numbers(size);
        std::iota(numbers.begin(), numbers.end(), first);
        check(nc_put_var_int(id_, variable, numbers.data()));
        return axis;
    }

    int labelled_axis(const std::string& name, std::vector<const char*>& labels) const {
        int next = 1;
        if (std::ranges::all_of(labels, [&](const char* label) { return std::to_string(next++) == label; }))
            return numbered_axis(name, std::ssize(labels), 1);
        const auto [axis, variable] = define_axis(name, std::ssize(labels), NC_STRING);
        check(nc_put_var_string(id_, variable, labels.data()));
        return axis;
    }

    int id_ = 0;
    Index count_;
    std::vector<int> axes_;
};

struct Netcdf final : Writer {
    std::string file() const override { return "posterior.nc"; }

    std::string encode(const Draws& draws, View<const double> values,
                       std::span<const std::string> names) const override {
        const std::lock_guard lock(library);
        int file = 0;
        check(nc_create_mem("posterior.nc", NC_NETCDF4, 0, &file));
        const Group posterior(file, "posterior", draws);
        for (const Variable& variable : variables_in(names)) posterior.add(variable, values);
        const Group statistics(file, "sample_stats", draws);
        if (!draws.log_density.empty()) statistics.add("lp", NC_DOUBLE, draws.log_density);
        std::vector<double> diverging = draws.divergent;
        for (double& count : diverging) count = std::min(count, 1.0);
        statistics.add("diverging", NC_BYTE, diverging);

        NC_memio image{};
        check(nc_close_memio(file, &image));
        const std::unique_ptr<void, decltype(&std::free)> owned(image.memory, std::free);
        return {static_cast<const char*>(image.memory), image.size};
    }
};

}  // namespace

STEINLAB_PLUGIN(Netcdf, "netcdf", "posterior.nc, in the layout that ArviZ reads");
