// A JSON Schema of recipes, for editors.
#include "commands.hpp"

#include "host/experiment.hpp"
#include "host/schema.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace steinlab {
namespace {

using Json = nlohmann::ordered_json;

Json table_of(Plugin& plugin, bool is_complete);

Json reference_to(const std::string& kind) {
    return {{"$ref", "#/definitions/" + kind}};
}

Json one_or_list(const Json& item) {
    return {{"anyOf", {item, {{"type", "array"}, {"items", item}}}}};
}

template <class T>
Json schema_of(const T* member, const Option& option) {
    if constexpr (std::is_same_v<T, bool>) {
        return {{"type", "boolean"}};
    } else if constexpr (std::is_arithmetic_v<T>) {
        Json number{{"type", std::is_integral_v<T> ? "integer" : "number"}};
        if (std::isfinite(option.lowest.value))
            number[option.lowest.inclusive ? "minimum" : "exclusiveMinimum"] = option.lowest.value;
        if (std::isfinite(option.highest.value))
            number[option.highest.inclusive ? "maximum" : "exclusiveMaximum"] = option.highest.value;
        return number;
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::filesystem::path>) {
        return option.choices.empty() ? Json{{"type", "string"}} : Json{{"enum", option.choices}};
    } else if constexpr (std::is_same_v<T, NumberOrText>) {
        return {{"anyOf", {schema_of<double>(nullptr, option), schema_of<std::string>(nullptr, option)}}};
    } else if constexpr (std::is_same_v<T, SlotBase>) {
        return {{"allOf", Json::array({reference_to(member->kind)})}};
    } else if constexpr (std::is_same_v<T, SlotsBase>) {
        return one_or_list(reference_to(member->kind));
    } else if constexpr (std::is_same_v<T, Plugin>) {
        return table_of(*std::get<Plugin*>(option.member), true);
    } else {
        const Json inner = schema_of<typename T::value_type>(nullptr, option);
        return std::is_same_v<T, std::optional<typename T::value_type>> ? inner : one_or_list(inner);
    }
}

Json table_of(Plugin& plugin, bool is_complete) {
    Json table{{"type", "object"}, {"additionalProperties", false}, {"properties", Json::object()}};
    for (const Option& option : options_of(plugin)) {
        Json& entry = table["properties"][option.name] =
            std::visit([&](const auto* member) { return schema_of(member, option); }, option.member);
        const auto value = current_value(option);
        entry["description"] = option.help + (value && !option.is_required ? ". Default: " + to_toml(*value) : "");
        if (option.is_required && is_complete) table["required"].push_back(option.name);
    }
    return table;
}

Json kind_schema(const Registry& registry, const std::string& kind) {
    const Json names{{"enum", registry.names(kind)}};
    Json table{{"type", "object"}, {"properties", {{"type", names}}}};
    for (const std::string& name : registry.names(kind)) {
        // A sweep may supply what a table lacks, so nothing is required.
        Json own = table_of(*registry.create(kind, name), false);
        own["properties"]["type"] = {{"description", registry.load(kind, name).summary}};
        table["allOf"].push_back(
            {{"if", {{"properties", {{"type", {{"const", name}}}}}, {"required", {"type"}}}}, {"then", own}});
    }
    return {{"anyOf", {names, table}}};
}

}  // namespace

ExitStatus schema_command(const Arguments& /*arguments*/, const Registry& registry) {
    Experiment blank(registry);
    Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "steinlab recipe"}};
    schema.update(table_of(blank, true));
    schema["properties"]["sweep"] = {
        {"type", "object"},
        {"description", "Dotted keys, each with a list or a range of values; also cases and select"}};
    schema["properties"]["first"] = {
        {"type", "object"}, {"description", "A recipe to run before this one, and the key that gets its folder"}};
    for (const std::string& kind : Registry::kinds()) {
        if (Registry::stands_in_recipes(kind) && !registry.names(kind).empty())
            schema["definitions"][kind] = kind_schema(registry, kind);
    }
    fmt::print("{}\n", schema.dump(1, ' ', false, Json::error_handler_t::replace));
    return finished;
}

}  // namespace steinlab
