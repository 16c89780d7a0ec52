#include <steinlab/data.hpp>
#include <steinlab/files.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <set>

namespace {

using namespace steinlab;
using Json = nlohmann::json;

constexpr int most_axes = 8;

/// Stan's data format: one object, whose fields are numbers or rectangular nested lists of them.
class JsonData final : public Data {
public:
    void declare(Options& options) override {
        options.add("path", path_, "A JSON file, which may be gzipped").required();
    }

    void load(const Demand& demand, Random /*random*/) override {
        if (!demand.variables || demand.is_predicting)
            refuse("", R"(has no rows: it serves a formula. A model needs the type "table".)");
        const Json fields = parse();
        if (!fields.is_object()) fail(R"(it must be one object of named values, such as {"N": 2, "y": [0.3, 1.2]})");
        for (const auto& [name, value] : fields.items()) names_.push_back(name);
        for (const Demand::Variable& variable : *demand.variables) {
            if (fields.contains(variable.name)) arrays_[variable.name] = read(variable.name, fields[variable.name]);
        }
    }

    std::vector<std::string> array_names() const override { return names_; }

    std::optional<Array> array(const std::string& name, std::span<const Index> /*rows*/) const override {
        const auto found = arrays_.find(name);
        return found != arrays_.end() ? std::optional(found->second) : std::nullopt;
    }

    void gather(std::span<const Index> /*rows*/, View<double> /*inputs*/) const override {}
    void gather(std::span<const Index> /*rows*/, View<float> /*inputs*/) const override {}

private:
    [[noreturn]] void fail(std::string_view why) const {
        throw InputError(fmt::format("{}: {}.", path_.string(), why));
    }

    Json parse() const {
        const Buffer<char> text = read_text(path_);
        std::set<std::string> seen;
        const auto watch = [&](int depth, Json::parse_event_t event, Json& value) {
            if (depth > most_axes + 1) fail(fmt::format("lists are nested more than {} deep", most_axes));
            if (depth == 1 && event == Json::parse_event_t::key && !seen.insert(value).second)
                fail(fmt::format("{} is given twice", value.dump()));
            return true;
        };
        try {
            return Json::parse(text.begin(), text.end(), watch, true, true);
        } catch (const Json::exception& error) {
            const std::string_view why = error.what();
            fail(fmt::format("this is not valid JSON: {}", why.substr(why.find(']') + 2, 200)));
        }
    }

    Array read(const std::string& name, const Json& field) const {
        Array array;
        for (const Json* inner = &field; inner->is_array(); inner = &inner->front()) {
            if (inner->empty()) fail(fmt::format(R"("{}" is empty)", name));
            array.shape.push_back(std::ssize(*inner));
        }
        std::vector<const Json*> items;
        flatten(name, field, array.shape, items);
        std::map<std::string, double> codes;
        for (const Json* item : items) {
            if (const auto value = number_in(*item)) {
                array.values.push_back(*value);
            } else if (item->is_string() && array.shape.size() == 1 && *item != "NA" && *item != "NaN") {
                codes[*item];
            } else {
                fail(fmt::format(R"(element {} of "{}" is {}, which is not a number)", array.values.size() + 1, name,
                                 item->dump().substr(0, 40)));
            }
        }
        if (codes.empty()) return array;
        if (!array.values.empty())
            fail(fmt::format(R"("{}" holds both numbers and text, such as "{}")", name, codes.begin()->first));
        for (auto& [level, code] : codes) {
            array.levels.push_back(level);
            code = static_cast<double>(array.levels.size());
        }
        for (const Json* item : items) array.codes.push_back(codes[*item]);
        return array;
    }

    /// Stan writes the infinities as text, and other programs all numbers.
    static std::optional<double> number_in(const Json& item) {
        if (item.is_number()) return item.get<double>();
        if (item.is_boolean()) return item.get<bool>() ? 1 : 0;
        if (!item.is_string()) return std::nullopt;
        const auto& text = item.get_ref<const std::string&>();
        double value = NAN;
        const char* end = text.data() + text.size();
        const bool is_whole = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value).ptr == end;
        return is_whole && !std::isnan(value) ? std::optional(value) : std::nullopt;
    }

    void flatten(const std::string& name, const Json& part, std::span<const Index> shape,
                 std::vector<const Json*>& items) const {
        if (part.is_array() ? shape.empty() || std::ssize(part) != shape[0] : !shape.empty())
            fail(fmt::format(R"(the lists in "{}" are not all of one length)", name));
        if (shape.empty()) return items.push_back(&part);
        for (const Json& inner : part) flatten(name, inner, shape.subspan(1), items);
    }

    std::filesystem::path path_;
    std::vector<std::string> names_;
    std::map<std::string, Array> arrays_;
};

}  // namespace

STEINLAB_PLUGIN(JsonData, "json", "Named numbers and arrays for a formula, in Stan's format");
