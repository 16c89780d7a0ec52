#include <steinlab/data.hpp>
#include <steinlab/files.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <charconv>
#include <set>

namespace {

using namespace steinlab;
using Json = nlohmann::json;

/// Turns the parser's events into arrays, with no tree of values between. Fields that are not wanted may hold anything.
class Reader final : public Json::json_sax_t {
public:
    Reader(std::string path, const std::vector<Demand::Variable>& wanted) : path_(std::move(path)), wanted_(wanted) {}

    bool key(std::string& name) override {
        if (counts_.size() > 1) return true;
        if (!names.insert(name).second) fail(fmt::format(R"("{}" is given twice)", name));
        name_ = name;
        array_ = std::ranges::count(wanted_, name, &Demand::Variable::name) > 0 ? &arrays[name] : nullptr;
        texts_.clear();
        rank_.reset();
        return true;
    }

    bool start_object(std::size_t /*size*/) override { return (counts_.empty() || other("an object")) && open(); }
    bool end_object() override { return close(); }
    bool start_array(std::size_t /*size*/) override {
        count();
        return open();
    }

    bool end_array() override {
        if (array_ == nullptr) return close();
        if (counts_.back() == 0) fail(fmt::format(R"("{}" is empty)", name_));
        Index& extent = array_->shape.at(counts_.size() - 2);
        if (extent != 0 && extent != counts_.back()) fail_ragged();
        extent = counts_.back();
        if (!texts_.empty()) number_texts();
        return close();
    }

    bool null() override { return other("null"); }
    bool binary(Json::binary_t& /*bytes*/) override { return other("bytes"); }
    bool boolean(bool value) override { return number(value ? 1 : 0); }
    bool number_integer(std::int64_t value) override { return number(static_cast<double>(value)); }
    bool number_unsigned(std::uint64_t value) override { return number(static_cast<double>(value)); }
    bool number_float(double value, const std::string& /*text*/) override { return number(value); }

    /// Stan writes the infinities as text, and other programs all numbers.
    bool string(std::string& text) override {
        double value = NAN;
        const char* end = text.data() + text.size();
        const bool is_whole = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value).ptr == end;
        if (is_whole && !std::isnan(value)) return number(value);
        if (counts_.size() != 2 || text == "NA" || text == "NaN") return other('"' + text.substr(0, 40) + '"');
        if (element()) texts_.push_back(text);
        return true;
    }

    bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const Json::exception& error) override {
        const std::string_view why = error.what();
        fail(fmt::format("this is not valid JSON: {}", why.substr(why.find(']') + 2, 200)));
    }

    std::set<std::string> names;
    std::map<std::string, Array> arrays;

private:
    [[noreturn]] void fail(std::string_view why) const { throw InputError(fmt::format("{}: {}.", path_, why)); }
    [[noreturn]] void fail_ragged() const {
        fail(fmt::format(R"(the lists in "{}" are not all of one length)", name_));
    }

    bool open() {
        constexpr std::size_t most_axes = 8;
        if (counts_.size() > most_axes) fail(fmt::format("lists are nested more than {} deep", most_axes));
        if (array_ != nullptr && rank_ && counts_.size() > *rank_) fail_ragged();
        if (array_ != nullptr && !rank_) array_->shape.push_back(0);
        counts_.push_back(0);
        return true;
    }

    bool close() {
        counts_.pop_back();
        return true;
    }

    void count() {
        if (counts_.empty()) fail(R"(it must be one object of named values, such as {"N": 2, "y": [0.3, 1.2]})");
        ++counts_.back();
    }

    /// Counts a value that is no list, and says whether it is wanted.
    bool element() {
        count();
        if (array_ == nullptr) return false;
        if (!rank_) rank_ = array_->shape.size();
        if (counts_.size() != *rank_ + 1) fail_ragged();
        return true;
    }

    bool number(double value) {
        if (element()) array_->values.push_back(value);
        return true;
    }

    bool other(std::string_view what) {
        if (element())
            fail(fmt::format(R"(element {} of "{}" is {}, which is not a number)",
                             array_->values.size() + texts_.size() + 1, name_, what));
        return true;
    }

    void number_texts() {
        if (!array_->values.empty())
            fail(fmt::format(R"("{}" holds both numbers and text, such as "{}")", name_, texts_[0]));
        const std::set<std::string> levels(texts_.begin(), texts_.end());
        array_->levels.assign(levels.begin(), levels.end());
        for (const std::string& text : texts_)
            array_->codes.push_back(
                static_cast<double>(std::ranges::lower_bound(array_->levels, text) - array_->levels.begin() + 1));
    }

    std::string path_;
    const std::vector<Demand::Variable>& wanted_;
    /// The items so far in the object, and in each open list.
    std::vector<Index> counts_;

    // Of the present field; its rank is known from its first element on.
    std::string name_;
    Array* array_ = nullptr;
    std::optional<std::size_t> rank_;
    std::vector<std::string> texts_;
};

/// Stan's data format: one object, whose fields are numbers or rectangular nested lists of them.
class JsonData final : public Data {
public:
    void declare(Options& options) override {
        options.add("path", path_, "A JSON file, which may be gzipped").required();
    }

    void load(const Demand& demand, Random /*random*/) override {
        if (!demand.variables || demand.is_predicting)
            refuse("", R"(has no rows: it serves a formula. A model needs the type "table".)");
        const Buffer<char> text = read_text(path_);
        Reader reader(path_, *demand.variables);
        Json::sax_parse(text.begin(), text.end(), &reader, Json::input_format_t::json, true, true);
        names_.assign(reader.names.begin(), reader.names.end());
        arrays_ = std::move(reader.arrays);
    }

    std::vector<std::string> array_names() const override { return names_; }

    std::optional<Array> array(const std::string& name, std::span<const Index> /*rows*/) const override {
        const auto found = arrays_.find(name);
        return found != arrays_.end() ? std::optional(found->second) : std::nullopt;
    }

    void gather(std::span<const Index> /*rows*/, View<double> /*inputs*/) const override {}
    void gather(std::span<const Index> /*rows*/, View<float> /*inputs*/) const override {}

private:
    std::filesystem::path path_;
    std::vector<std::string> names_;
    std::map<std::string, Array> arrays_;
};

}  // namespace

STEINLAB_PLUGIN(JsonData, "json", "Named numbers and arrays for a formula, in Stan's format");
