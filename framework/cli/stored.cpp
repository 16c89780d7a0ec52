// `predict` and `compare`, which work on finished runs.
#include "session.hpp"

#include "host/recipe.hpp"
#include "host/stored_run.hpp"
#include "output/report.hpp"
#include "output/run_folder.hpp"
#include "output/study_tables.hpp"

#include <fmt/format.h>

namespace steinlab {

ExitStatus predict_command(const Arguments& arguments, const Registry& registry) {
    const StoredRun run(arguments.operands[0]);
    Setting recipe = read_recipe(run.folder / "recipe.toml");
    for (const std::string& assignment : arguments.overrides) override_setting(recipe, assignment);
    fmt::print("{}", forecast_csv(forecast(run, std::move(recipe), arguments.operands[1], registry)));
    return finished;
}

ExitStatus compare_command(const Arguments& arguments, const Registry& /*registry*/) {
    const std::string distance = arguments.distance.empty() ? distance_names()[0] : arguments.distance;
    if (std::ranges::count(distance_names(), distance) == 0) {
        throw InputError(
            fmt::format(R"(--distance "{}" is not known.{})", distance, suggest(distance, distance_names())));
    }
    std::vector<StoredRun> runs;
    for (const std::string& folder : arguments.operands) {
        const StoredRun stored(folder);
        if (stored.runs.empty()) runs.push_back(stored);
        for (const StoredRun& inner : stored.runs) {
            runs.push_back(inner);
            if (arguments.operands.size() > 1) runs.back().label = fmt::format("{} {}", folder, inner.label);
        }
    }
    const auto out = [&] {
        return arguments.out.empty() ? RunFolder::fresh_path("compare") : std::filesystem::path(arguments.out);
    };
    if (std::ranges::all_of(runs, &std::string::empty, &StoredRun::probe)) {
        if (!arguments.distance.empty())
            throw InputError("--distance is for task embeddings, and these runs hold none.");
        const Study study = Study::of(runs);
        RunFolder folder(out());
        write_study(study, "", "", folder);
        fmt::print("{}", text_csv(runs_table(study, 0)));
        if (!arguments.quiet) fmt::print(stderr, "The report is in {}\n", (folder.path() / "report.html").string());
        return finished;
    }

    std::vector<Embedding> embeddings;
    embeddings.reserve(runs.size());
    for (const StoredRun& run : runs) embeddings.push_back(run.embedding());
    const Distances distances(embeddings, distance);
    RunFolder folder(out());
    const std::string table = distances_csv(distances);
    folder.write("distances.csv", table);
    folder.write("report.html", distances_report_html(distances));
    fmt::print("{}", table);
    if (!arguments.quiet) fmt::print(stderr, "The heat map is in {}\n", (folder.path() / "report.html").string());
    return finished;
}

}  // namespace steinlab
