#include "stored_run.hpp"

#include "assembly.hpp"
#include "core/layout_json.hpp"
#include "core/shallow_json.hpp"
#include "recipe.hpp"
#include "scores.hpp"

#include <steinlab/files.hpp>
#include <steinlab/fitted.hpp>
#include <steinlab/model.hpp>
#include <steinlab/table.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;

/// The particles or draws that made the run's own predictions.
Matrix<double> stored_particles(const Target& target, const std::filesystem::path& folder) {
    const bool has_draws = exists(folder / "draws.csv");
    const std::filesystem::path file = folder / (has_draws ? "draws.csv" : "particles.csv");
    const Table table = read_table(file, {",", ".", true, 0});
    const Index skipped = has_draws ? 3 : 0;
    const Index count = std::ssize(target.names().parameters);
    if (table.cells.cols < skipped + count ||
        std::ranges::max(std::span(table.non_numbers).first(skipped + count)) > 0) {
        throw InputError(fmt::format("{} does not hold particles of this model.", file.string()));
    }
    const Matrix<double> values =
        thinned(table.cells.columns(skipped, skipped + count), skipped > 0 ? most_predicting_draws : table.cells.rows);
    Matrix<double> particles(values.rows, target.dimension());
    for (Index i = 0; i < particles.rows; ++i) target.unconstrain(values.row(i), particles.row(i));
    return particles;
}

}  // namespace

StoredRun::StoredRun(std::filesystem::path path) : folder(std::move(path)), label(folder.string()) {
    const std::filesystem::path file = folder / "summary.json";
    if (!exists(file))
        throw InputError(fmt::format("{} is not the folder of a finished run: it has no summary.json.", label));
    try {
        const Buffer<char> text = read_text(file);
        const Json summary = Json::parse(text.begin(), text.end(), [](int depth, auto event, Json& value) {
            return is_shallow(depth, event, value) && (depth != 1 || value != "parameters");
        });
        if (summary.at("format") != run_format) {
            throw InputError(fmt::format("{} has format {}, and this steinlab reads format {}.", file.string(),
                                         summary["format"].dump(), run_format));
        }
        const Json stored = summary.value("metrics", Json::object());
        for (const auto& [name, value] : stored.items())
            metrics.emplace_back(name, value.is_null() ? NAN : value.get<double>());
        if (summary.contains("data")) layout = summary["data"].at("layout").get<Layout>();
        probe = summary.value("probe", "");
        converged = summary.value("/verdict/converged"_json_pointer, false);
        step_seconds = summary.value("/timing/step_seconds"_json_pointer, NAN + 0.0);
        trace_seconds_ = summary.value("/timing/trace_seconds"_json_pointer, trace_seconds_);
        const Json files = summary.value("files", Json::object());
        for (const auto& [name, size] : files.items()) {
            std::error_code missing;
            is_whole_ &= file_size(folder / name, missing) == size.get<std::uintmax_t>();
        }
        for (const Json& entry : summary.value("runs", Json::array())) {
            const std::string name = entry.at("folder");
            is_whole_ &= !entry.contains("failure");
            if (entry.contains("failure") || !name.starts_with("run-") || name.find('/') != std::string::npos) continue;
            runs.emplace_back(folder / name).label = entry.at("label");
            is_whole_ &= runs.back().is_whole_;
        }
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{} is damaged: {}", file.string(), error.what()));
    }
}

bool StoredRun::is_finished(const std::filesystem::path& path) {
    try {
        return exists(path / "summary.json") && StoredRun(path).is_whole_;
    } catch (const InputError&) {
        return false;
    }
}

std::map<std::string, std::vector<double>> StoredRun::trace() const {
    if (trace_seconds_.empty()) return {};
    const Table table = read_table(folder / "trace.csv", {",", ".", true, 0});
    std::map<std::string, std::vector<double>> columns{{"step", {}}, {"seconds", trace_seconds_}};
    for (Index k = 0; k < table.cells.cols; ++k) {
        for (Index i = 0; i < table.cells.rows; ++i) columns[table.names[k]].push_back(table.cells(i, k));
    }
    return columns;
}

Embedding StoredRun::embedding() const {
    if (probe.empty())
        throw InputError(fmt::format("{} holds no task embedding, unlike the runs that it is compared with.", label));
    Embedding result{label, probe};
    result.read(folder / "embedding.csv");
    return result;
}

Forecast forecast(const StoredRun& run, Setting recipe, const std::filesystem::path& input, const Registry& registry) {
    if (!run.runs.empty())
        throw InputError(
            fmt::format("{} is a sweep. Name one of its runs, such as {}.", run.label, run.runs[0].folder.string()));
    if (!run.layout || recipe.find("data") == nullptr)
        throw InputError(fmt::format("{} fitted no model, so it cannot predict.", run.label));
    replace_setting(recipe, "data.path",
                    {input.string(), std::make_shared<Source>(Source{"predict", std::filesystem::current_path()})});
    Assembly assembly(registry);
    assembly.is_predicting = true;
    const auto data = std::static_pointer_cast<Data>(assembly.make(Data::kind, recipe["data"], "data"));
    std::shared_ptr<Target> target;
    if (recipe.find("trainer") == nullptr) {
        const std::string kind = recipe.find("model") != nullptr ? Model::kind : Target::kind;
        target = std::static_pointer_cast<Target>(assembly.make(kind, recipe[kind], kind));
        target->open();
    }
    data->load({Demand::Response::any, run.layout, true,
                target ? target->demand().value_or(Demand()).variables : std::nullopt},
               Random());
    if (data->layout.shape != run.layout->shape) {
        throw InputError(fmt::format("{} gives examples of {}, and the model was fitted to {}.", input.string(),
                                     shape_text(data->layout.shape), shape_text(run.layout->shape)));
    }

    std::optional<Predictions> predictions;
    if (!target) {
        const auto* seed = std::get_if<std::int64_t>(&recipe["seed"].value);
        const SavedNetwork saved(run.folder / "model.safetensors", *data);
        if (saved.layout.shape != run.layout->shape || saved.layout.classes != run.layout->classes) {
            throw InputError(fmt::format("The model.safetensors in {} is from another run.", run.label));
        }
        predictions = saved.fitted().predict(*data, data->test_rows, Detail::intervals,
                                             Random(seed != nullptr ? *seed : 0).stream("prediction"));
    } else {
        target->prepare(data.get());
        predictions = target->predict(stored_particles(*target, run.folder), *data, data->test_rows, Detail::intervals);
        if (!predictions) target->refuse("", "cannot predict.");
    }
    return {std::move(*predictions), data->layout.classes, data->row_names};
}

}  // namespace steinlab
