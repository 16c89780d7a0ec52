#include "job.hpp"

#include "core/shallow_json.hpp"
#include "host/recipe.hpp"

#include <steinlab/files.hpp>

#include <fmt/format.h>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;
constexpr int job_format = 1;

}  // namespace

Job::Job(const std::filesystem::path& recipe_file, const std::vector<std::string>& assignments)
    : source(read_source(recipe_file)) {
    for (const std::string& assignment : assignments) add_override(assignment);
}

Job::Job(const std::filesystem::path& folder) {
    const std::filesystem::path file = folder / "resume.json";
    try {
        const Buffer<char> text = read_text(file);
        const Json json = Json::parse(text.begin(), text.end(), is_shallow);
        if (json.at("format") != job_format)
            throw InputError(fmt::format("{} has format {}, and this steinlab reads format {}.", file.string(),
                                         json["format"].dump(), job_format));
        source = {json.at("name"), json.at("folder").get<std::string>(), true, json.at("text")};
        version = json.at("version");
        json.at("overrides").get_to(overrides);
        if (!json.contains("checksums")) return;
        checksums = {json["checksums"].at("inputs"), json["checksums"].at("plugins")};
        resolved_sha256 = json["checksums"].at("recipe");
        runs = json.at("runs");
        steps = json.at("steps");
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("{} is damaged: {}", file.string(), error.what()));
    }
}

std::string Job::json() const {
    Json json{{"format", job_format},
              {"version", STEINLAB_VERSION},
              {"name", source.name},
              {"folder", source.folder.string()},
              {"text", source.text}};
    json["overrides"] = Json::array();
    for (const auto& [assignment, folder] : overrides) json["overrides"].push_back(Json::array({assignment, folder}));
    if (checksums)
        json.update({{"runs", runs},
                     {"steps", steps},
                     {"checksums",
                      {{"recipe", resolved_sha256}, {"inputs", checksums->inputs}, {"plugins", checksums->plugins}}}});
    return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

void Job::add_override(const std::string& assignment) {
    overrides.emplace_back(assignment, std::filesystem::current_path());
}

Sweep Job::sweep() const {
    Setting recipe = parse_recipe(source.text, source);
    if (const Setting* first = recipe.find("first"); first != nullptr && is_first)
        throw InputError(fmt::format("{}: a recipe that runs first cannot have a [first] of its own.", first->place()));
    std::vector<Entry> fixed;
    fixed.reserve(overrides.size());
    for (const auto& [assignment, folder] : overrides) fixed.push_back(override_setting(recipe, assignment, folder));
    return {std::move(recipe), fixed};
}

/// Files may move, as when a job goes on from another installation, so they are known by their contents.
void Job::require_unchanged(const Checksums& now) const {
    if (!checksums) return;
    // A later release carries on with its own libraries.
    const std::filesystem::path core = Registry::core_library();
    const auto is_upgraded = [&](const std::filesystem::path& path) {
        return version != STEINLAB_VERSION && (path == core || path.parent_path() == core.parent_path() / "steinlab");
    };
    for (const auto list : {&Checksums::inputs, &Checksums::plugins}) {
        for (const auto& [path, sum] : now.*list) {
            const auto& before = *checksums.*list;
            const auto same = [&, sum = sum](const auto& entry) { return entry.second == sum; };
            if (is_upgraded(path)) continue;
            if (before.contains(path) ? before.at(path) == sum : std::ranges::any_of(before, same)) continue;
            throw InputError(fmt::format(
                "{} has changed since the run began, so the run cannot be carried on. Put it back, or start anew.",
                path));
        }
    }
}

}  // namespace steinlab
