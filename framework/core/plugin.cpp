#include <steinlab/plugin.hpp>

#include <fmt/format.h>

namespace steinlab {

Option& Options::append(const char* name, Option::Member member, const char* help) {
    return options_.emplace_back(Option{name, help, member});
}

Plugin::~Plugin() = default;

void Plugin::refuse(std::string_view option, std::string_view rule) const {
    throw InputError(fmt::format("{} {}", origin ? origin->locate(option) : std::string(option), rule));
}

std::vector<double> Plugin::per_coordinate(std::string_view option, const std::vector<double>& values,
                                           Index dimension) const {
    if (std::ssize(values) == dimension) return values;
    if (values.size() != 1) {
        refuse(option, fmt::format("has {} values for {} dimensions.", values.size(), dimension));
    }
    std::vector<double> repeated(dimension, values[0]);
    return repeated;
}

}  // namespace steinlab
