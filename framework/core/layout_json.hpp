// How a layout is stored, in summary.json and in model.safetensors.
#pragma once

#include <steinlab/data.hpp>

#include <nlohmann/json.hpp>

namespace steinlab {

inline void to_json(nlohmann::ordered_json& json, const Feature& feature) {
    json = {{"column", feature.column}, {"centre", feature.centre}, {"scale", feature.scale}};
    if (feature.category) json["category"] = *feature.category;
    if (feature.baseline) json["baseline"] = *feature.baseline;
}

inline void from_json(const nlohmann::ordered_json& json, Feature& feature) {
    feature = {json.at("column"), {}, {}, json.at("centre"), json.at("scale")};
    if (json.contains("category")) feature.category = json["category"].get<std::string>();
    if (json.contains("baseline")) feature.baseline = json["baseline"].get<std::string>();
}

inline void to_json(nlohmann::ordered_json& json, const Array& array) {
    json = {{"shape", array.shape}, {"values", array.values}};
}

inline void from_json(const nlohmann::ordered_json& json, Array& array) {
    array = {json.at("shape"), json.at("values")};
}

inline void to_json(nlohmann::ordered_json& json, const Layout& layout) {
    json = {{"shape", layout.shape},
            {"features", layout.features},
            {"channels", layout.channels},
            {"response", layout.response},
            {"classes", layout.classes}};
    if (!layout.constants.empty()) json["constants"] = layout.constants;
}

inline void from_json(const nlohmann::ordered_json& json, Layout& layout) {
    layout = {json.at("shape"), json.at("features"), json.at("channels"), json.at("response"), json.at("classes")};
    if (json.contains("constants")) json["constants"].get_to(layout.constants);
}

}  // namespace steinlab
