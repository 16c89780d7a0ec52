#include "importer.hpp"

#include "constants.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

namespace steinlab {
namespace {

void require(bool condition, const char* otherwise) {
    if (!condition) throw std::runtime_error(otherwise);
}

std::string list(const Shape& values) {
    return fmt::format("[{}]", fmt::join(values, ", "));
}

/// Turns nodes into layers in their order. A layer's shape is that of one example, with the channels last.
class Importer {
public:
    Importer(const onnx::GraphProto& graph, const std::filesystem::path& path, const Shape& input, const Plugin& asker)
        : graph_(graph), path_(path), asker_(asker), network_(input, {}), result_{input, {}} {
        for (const onnx::NodeProto& node : graph.node()) {
            for (const std::string& name : node.input()) ++readers_[name];
        }
        for (const onnx::TensorProto& proto : graph.initializer()) {
            blame(fmt::format(R"(the tensor "{}")", proto.name()),
                  [&] { constants_[proto.name()] = read_constant(proto, path.parent_path()); });
        }
        blame("its input", [&] { take_input(onnx_input(graph, path)); });
    }

    Architecture run() {
        for (const onnx::NodeProto& node : graph_.node()) {
            const std::string label = node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name();
            blame(fmt::format(R"(the operator {} (node "{}"))", node.op_type(), label), [&] { convert(node); });
        }
        blame("its output", [&] {
            require(graph_.output_size() > 0 && values_.contains(graph_.output(0).name()),
                    "does not depend on its input");
            result_.layers.resize(values_[graph_.output(0).name()]);
            require(!result_.layers.empty(), "is its input");
        });
        return std::move(result_);
    }

private:
    using Converter = Index (Importer::*)(const Operation&);

    template <class Work>
    void blame(const std::string& subject, Work work) const {
        try {
            work();
        } catch (const InputError& error) {  // from a layer, which starts by citing the recipe
            const std::string_view message = error.what();
            throw InputError(fmt::format("{}: {} does not fit: {}", path_.string(), subject,
                                         message.substr(message.find(": ") + 2)));
        } catch (const std::runtime_error& error) {
            const std::string_view message = error.what();
            throw InputError(
                fmt::format("{}: {} {}{}", path_.string(), subject, message, message.ends_with('?') ? "" : "."));
        }
    }

    void take_input(const OnnxInput& input) {
        require(input.shape.size() == 2 || input.shape.size() == 4,
                "must be batch × features, or batch × channels × height × width");
        batch_ = std::max<Index>(input.shape[0], 1);
        Index value = 0;
        if (input.shape.size() == 2 && shape(0).size() != 1) value = add("flatten", "", {0});
        if (input.shape.size() == 4 && shape(0).size() != 3)
            value = add("unflatten", "shape = " + list({input.shape.begin() + 1, input.shape.end()}), {0});
        values_[input.name] = value;
    }

    void convert(const onnx::NodeProto& node) {
        static const std::map<std::string, Converter> converters{{"Conv", &Importer::convolution},
                                                                 {"Gemm", &Importer::linear},
                                                                 {"MatMul", &Importer::linear},
                                                                 {"BatchNormalization", &Importer::batch_norm},
                                                                 {"MaxPool", &Importer::pool},
                                                                 {"AveragePool", &Importer::pool},
                                                                 {"GlobalAveragePool", &Importer::global_pool},
                                                                 {"GlobalMaxPool", &Importer::global_pool},
                                                                 {"ReduceMean", &Importer::global_pool},
                                                                 {"Add", &Importer::arithmetic},
                                                                 {"Sum", &Importer::arithmetic},
                                                                 {"Sub", &Importer::arithmetic},
                                                                 {"Mul", &Importer::arithmetic},
                                                                 {"Div", &Importer::arithmetic},
                                                                 {"Concat", &Importer::concatenate},
                                                                 {"Reshape", &Importer::reshape},
                                                                 {"Flatten", &Importer::reshape},
                                                                 {"Squeeze", &Importer::reshape},
                                                                 {"Unsqueeze", &Importer::reshape},
                                                                 {"Slice", &Importer::slice},
                                                                 {"Pad", &Importer::pad}};
        require(node.output_size() > 0 && (node.domain().empty() || node.domain() == "ai.onnx"), "is not supported");
        Operation operation{node, {}};
        bool is_constant = true;
        for (const std::string& name : node.input()) {
            require(name.empty() || constants_.contains(name) || values_.contains(name),
                    "reads a value that no earlier node gives");
            operation.constants.push_back(constants_.contains(name) ? &constants_[name] : nullptr);
            is_constant = is_constant && !values_.contains(name);
        }
        const std::string& output = node.output(0);
        require(!values_.contains(output) && !constants_.contains(output), "gives a value that exists already");
        if (node.op_type() == "Shape") {
            const Shape all = is_constant ? operation.constant(0).shape : full_shape(value(operation, 0));
            const auto place = [&](Index given) {
                return all.begin() + std::clamp<Index>(given < 0 ? given + std::ssize(all) : given, 0, std::ssize(all));
            };
            const auto first = place(operation.integer("start", 0));
            const auto last = std::max(first, place(operation.integer("end", std::ssize(all))));
            constants_[output] = {{last - first}, {first, last}};
        } else if (is_constant) {
            constants_[output] = fold(operation, path_.parent_path());
        } else {
            const auto converter = converters.find(node.op_type());
            const Index result =
                (this->*(converter != converters.end() ? converter->second : &Importer::activation))(operation);
            values_[output] = result;
        }
    }

    // Values and layers

    Index value(const Operation& operation, int place) const {
        require(operation.has_input(place) && values_.contains(operation.node.input(place)),
                "has a constant where only the network's values are supported");
        return values_.at(operation.node.input(place));
    }

    const Shape& shape(Index value) const { return network_.shape_of(value); }

    Shape full_shape(Index value) const {
        const Shape& own = shape(value);
        return own.size() == 1 ? Shape{batch_, own[0]} : Shape{batch_, own[2], own[0], own[1]};
    }

    /// Appends a layer, named after the weights that it has in the file if that makes a new name.
    Index add(const std::string& type, const std::string& options, const std::vector<Index>& inputs,
              std::string name = {}) {
        const auto layer =
            asker_.make<Layer>(fmt::format(R"({{ type = "{}"{}{} }})", type, options.empty() ? "" : ", ", options));
        name = name.ends_with(".weight") ? name.substr(0, name.rfind('.')) : "";
        for (int number = 1; name.empty() || !names_.insert(name).second; ++number)
            name = fmt::format("{}{}", type, number);
        layer->name = name;
        for (const Index input : inputs)
            layer->inputs.push_back(input == 0 ? "input" : result_.layers[input - 1]->name);
        network_.append(layer);
        result_.layers.push_back(layer);
        return std::ssize(result_.layers);
    }

    void set(Index value, const char* parameter, Tensor tensor) {
        const std::string name = fmt::format("{}.{}", result_.layers[value - 1]->name, parameter);
        const Shape& needed = std::ranges::find(network_.parts(), name, &Network::Part::name)->shape;
        if (tensor.shape != needed) {
            throw std::runtime_error(
                fmt::format("has a {} of {}, and its input of {} needs {}", parameter, shape_text(tensor.shape),
                            shape_text(shape(network_.nodes()[value - 1].inputs[0])), shape_text(needed)));
        }
        require(std::ranges::all_of(tensor.values, [](float x) { return std::isfinite(x); }),
                "has weights that are NaN or infinite");
        result_.values[name] = std::move(tensor);
    }

    /// A constant that is the same for all examples and pixels, as a value for each channel.
    static Tensor by_channel(const Tensor& tensor, const Shape& shape, bool is_list = false) {
        const Index channels = shape.back();
        if (tensor.values.size() == 1) return {{channels}, std::vector(channels, tensor.values[0])};
        const Index axis = std::ssize(tensor.shape) - (is_list ? 1 : std::ssize(shape));
        require(std::ssize(tensor.values) == channels && axis >= 0 && tensor.shape[axis] == channels,
                "is supported only with a constant for each channel");
        return {{channels}, tensor.values};
    }

    std::string window(const Operation& operation, const Shape& image, const Shape& size) const {
        const Shape stride = operation.integers("strides", -1, {1, 1});
        const Shape dilation = operation.integers("dilations", -1, {1, 1});
        Shape padding = operation.integers("pads", -1, {0, 0, 0, 0});
        require(
            image.size() == 3 && size.size() == 2 && stride.size() == 2 && dilation.size() == 2 && padding.size() == 4,
            "is supported only on images");
        const std::string automatic = operation.text("auto_pad", "NOTSET");
        for (std::size_t axis = 0; axis < 2 && automatic.starts_with("SAME"); ++axis) {
            require(stride[axis] > 0 && checked_count({size[axis], dilation[axis]}), "is malformed");
            const Index covered =
                (divide_up(image[axis], stride[axis]) - 1) * stride[axis] + (size[axis] - 1) * dilation[axis] + 1;
            const Index total = std::max<Index>(covered - image[axis], 0);
            padding[axis] = automatic == "SAME_UPPER" ? total / 2 : total - total / 2;
            padding[axis + 2] = total - padding[axis];
        }
        return fmt::format("size = {}, stride = {}, dilation = {}, padding = {}", list(size), list(stride),
                           list(dilation), list(padding));
    }

    /// Whether the node's one reader adds a constant, which old exporters write in place of a bias.
    bool is_offset_later(const onnx::NodeProto& node) const {
        const auto reads = [&](const onnx::NodeProto& other) {
            return std::ranges::count(other.input(), node.output(0)) > 0;
        };
        const auto reader = std::ranges::find_if(graph_.node(), reads);
        return reader != graph_.node().end() && readers_.at(node.output(0)) == 1 && reader->op_type() == "Add" &&
               std::ranges::any_of(reader->input(), [&](const std::string& name) { return constants_.contains(name); });
    }

    Index add_filters(const Operation& operation, const std::string& type, const std::string& options, Tensor weight,
                      double bias_factor) {
        const bool has_bias = operation.has_input(2) || is_offset_later(operation.node);
        const Index layer =
            add(type, fmt::format("{}, bias = {}", options, has_bias), {value(operation, 0)}, operation.node.input(1));
        set(layer, "weight", std::move(weight));
        if (!has_bias) return layer;
        Tensor bias = by_channel(operation.has_input(2) ? operation.constant(2) : Tensor{{}, {0}}, shape(layer), true);
        for (float& b : bias.values) b *= static_cast<float>(bias_factor);
        set(layer, "bias", bias);
        if (is_offset_later(operation.node)) awaiting_offset_.insert(layer);
        return layer;
    }

    // Operators

    Index convolution(const Operation& operation) {
        const Tensor& weight = operation.constant(1);
        require(weight.shape.size() == 4, "is supported only on images");
        return add_filters(
            operation, "conv2d",
            fmt::format("filters = {}, groups = {}, {}", weight.shape[0], operation.integer("group", 1),
                        window(operation, shape(value(operation, 0)), {weight.shape[2], weight.shape[3]})),
            weight, 1);
    }

    Index linear(const Operation& operation) {
        const Tensor& given = operation.constant(1);
        require(given.shape.size() == 2 && operation.integer("transA", 0) == 0,
                "is supported only as examples times a matrix");
        Tensor weight = operation.integer("transB", 0) != 0 ? given : transposed(given, {1, 0});
        const auto alpha = static_cast<float>(operation.real("alpha", 1));
        for (float& w : weight.values) w *= alpha;
        const std::string options = fmt::format("units = {}", weight.shape[0]);
        return add_filters(operation, "linear", options, std::move(weight), operation.real("beta", 1));
    }

    Index batch_norm(const Operation& operation) {
        operation.constant(4);
        const Index layer = add("batch_norm", fmt::format("epsilon = {}", operation.real("epsilon", 1e-5)),
                                {value(operation, 0)}, operation.node.input(1));
        int place = 0;
        for (const char* parameter : {"weight", "bias", "running_mean", "running_var"})
            set(layer, parameter, operation.constant(++place));
        return layer;
    }

    Index pool(const Operation& operation) {
        const Index input = value(operation, 0);
        std::string options =
            fmt::format("{}, round_up = {}", window(operation, shape(input), operation.integers("kernel_shape")),
                        operation.integer("ceil_mode", 0) != 0);
        if (operation.node.op_type() == "MaxPool") return add("max_pool", options, {input});
        return add("average_pool",
                   fmt::format("{}, count_padding = {}", options, operation.integer("count_include_pad", 0) != 0),
                   {input});
    }

    Index global_pool(const Operation& operation) {
        const Index input = value(operation, 0);
        std::set<std::size_t> axes;
        for (const Index axis :
             operation.integers("axes", 1, operation.node.op_type() == "ReduceMean" ? Shape() : Shape{2, 3}))
            axes.insert(axis_in(full_shape(input), axis));
        require(axes == std::set<std::size_t>{2, 3}, "is supported only over an image's height and width");
        if (operation.node.op_type() == "GlobalMaxPool")
            return add("max_pool", "size = " + list({shape(input)[0], shape(input)[1]}), {input});
        const Index mean = add("global_average_pool", "", {input});
        return operation.integer("keepdims", 1) != 0 ? mean : add("flatten", "", {mean});
    }

    std::vector<Index> all_values(const Operation& operation) const {
        std::vector<Index> inputs(operation.node.input_size());
        for (int place = 0; place < operation.node.input_size(); ++place) inputs[place] = value(operation, place);
        return inputs;
    }

    Index arithmetic(const Operation& operation) {
        const std::string& type = operation.node.op_type();
        if (std::ranges::count(operation.constants, nullptr) == operation.node.input_size()) {
            require(type != "Sub" && type != "Div", "is supported only with a constant");
            return add(type == "Mul" ? "multiply" : "add", "", all_values(operation));
        }
        const int place = operation.constants[0] != nullptr ? 0 : 1;
        require(operation.node.input_size() == 2 && (place == 1 || type != "Div"), "is not supported on these inputs");
        const Index input = value(operation, 1 - place);
        const Tensor constant = by_channel(operation.constant(place), shape(input), operation.integer("axis", 0) == 1);
        const auto map = [&](auto formula) {
            Tensor result = constant;
            for (float& x : result.values) x = static_cast<float>(formula(x));
            return result;
        };
        if (awaiting_offset_.erase(input) > 0) {
            std::vector<float>& bias = result_.values[result_.layers[input - 1]->name + ".bias"].values;
            std::ranges::transform(bias, constant.values, bias.begin(), std::plus());
            return input;
        }
        const float sign = type == "Sub" && place == 0 ? -1 : 1;
        const Index layer = add("scale", "", {input});
        set(layer, "weight", map([&](float x) { return type == "Mul" ? x : type == "Div" ? 1 / x : sign; }));
        set(layer, "bias", map([&](float x) {
                return type == "Mul" || type == "Div" ? 0 : type == "Sub" ? -sign * x : x;
            }));
        return layer;
    }

    Index concatenate(const Operation& operation) {
        require(axis_in(full_shape(value(operation, 0)), operation.integer("axis", 1)) == 1,
                "is supported only along the channels");
        return add("concatenate", "", all_values(operation));
    }

    Index reshape(const Operation& operation) {
        const Index input = value(operation, 0);
        Shape wanted = reshaped(operation, full_shape(input));
        if (wanted == Shape{batch_ * element_count(shape(input))} && (batch_ == 1 || wanted[0] == batch_))
            wanted = {batch_, wanted[0] / batch_};
        require((wanted.size() == 2 || wanted.size() == 4) && wanted[0] == batch_,
                "is supported only where each example stays a list or an image");
        if (wanted == full_shape(input)) return input;
        return wanted.size() == 2 ? add("flatten", "", {input})
                                  : add("unflatten", "shape = " + list({wanted.begin() + 1, wanted.end()}), {input});
    }

    Index add_cut(Index input, const Cut& cut) {
        require(cut.size.size() == 4 && cut.size[0] == batch_, "is supported only within images");
        const auto tail = [](const Shape& values) { return list({values.begin() + 1, values.end()}); };
        return add("slice",
                   fmt::format("start = {}, size = {}, step = {}", tail(cut.start), tail(cut.size), tail(cut.step)),
                   {input});
    }

    Index slice(const Operation& operation) {
        return add_cut(value(operation, 0), cut_of(operation, full_shape(value(operation, 0))));
    }

    Index pad(const Operation& operation) {
        const Index input = value(operation, 0);
        const Shape pads = operation.integers("pads", 1);
        const bool is_zero = operation.real("value", 0) == 0 &&
                             (!operation.has_input(2) || operation.constant(2).values == std::vector{0.0F});
        require(
            operation.text("mode", "constant") == "constant" && is_zero && pads.size() == 8 && !operation.has_input(3),
            "is supported only with zeros around an image");
        Cut cut{Shape(4), full_shape(input), Shape(4, 1)};
        for (std::size_t axis = 0; axis < cut.size.size(); ++axis) {
            cut.start[axis] = -pads[axis];
            cut.size[axis] += pads[axis] + pads[axis + 4];
        }
        return cut.size == full_shape(input) && cut.start == Shape(4) ? input : add_cut(input, cut);
    }

    /// Whether the graph's output is this value, but for its shape.
    bool is_last(const onnx::NodeProto& node) const {
        static const std::set<std::string> passing{"Reshape", "Flatten", "Squeeze", "Identity", "Cast"};
        std::string name = node.output(0);
        for (const onnx::NodeProto& later : graph_.node()) {
            if (later.input_size() > 0 && later.output_size() > 0 && later.input(0) == name &&
                passing.contains(later.op_type()))
                name = later.output(0);
        }
        return graph_.output_size() > 0 && graph_.output(0).name() == name;
    }

    Index activation(const Operation& operation) {
        static const std::map<std::string, std::string> plain{{"Relu", "relu"},       {"Tanh", "tanh"},
                                                              {"Sigmoid", "sigmoid"}, {"HardSwish", "hard_swish"},
                                                              {"Gelu", "gelu"},       {"Erf", "erf"}};
        const std::string& type = operation.node.op_type();
        const auto apply = [&](const std::string& layer, const std::string& options) {
            return add(layer, options, {value(operation, 0)});
        };
        if (type == "Identity" || type == "Dropout") return value(operation, 0);
        if (type == "Cast") {
            require(std::set<Index>{1, 10, 11, 16}.contains(operation.integer("to", 0)),
                    "is supported only between floating-point types");
            return value(operation, 0);
        }
        if ((type == "Softmax" || type == "LogSoftmax" || type == "Sigmoid") && is_last(operation.node))
            return value(operation, 0);
        if (type == "LeakyRelu") return apply("leaky_relu", fmt::format("leak = {}", operation.real("alpha", 0.01)));
        if (type == "HardSigmoid")
            return apply("clip", fmt::format("high = 1, gain = {}, offset = {}", operation.real("alpha", 0.2),
                                             operation.real("beta", 0.5)));
        if (type == "Clip") {
            const auto limit = [&](const char* name, int place, double open) {
                const double given = operation.has_input(place) ? by_channel(operation.constant(place), {1}).values[0]
                                                                : operation.real(name, open);
                return std::clamp(given, -3e38, 3e38);
            };
            return apply("clip", fmt::format("low = {}, high = {}", limit("min", 1, -3e38), limit("max", 2, 3e38)));
        }
        require(plain.contains(type) && operation.text("approximate", "none") == "none", "is not supported");
        return apply(plain.at(type), "");
    }

    const onnx::GraphProto& graph_;
    const std::filesystem::path& path_;
    const Plugin& asker_;
    Network network_;
    Architecture result_;
    Index batch_ = 1;
    Tensors constants_;
    /// The network's values, by their names in the file.
    std::map<std::string, Index> values_;
    std::map<std::string, int> readers_;
    std::set<std::string> names_{"input"};
    std::set<Index> awaiting_offset_;
};

}  // namespace

OnnxInput onnx_input(const onnx::GraphProto& graph, const std::filesystem::path& path) {
    std::set<std::string> weights;  // old files list them among the inputs
    for (const onnx::TensorProto& proto : graph.initializer()) weights.insert(proto.name());
    std::vector<OnnxInput> inputs;
    for (const onnx::ValueInfoProto& info : graph.input()) {
        if (weights.contains(info.name())) continue;
        OnnxInput& input = inputs.emplace_back(OnnxInput{info.name(), {}});
        for (const auto& axis : info.type().tensor_type().shape().dim())
            input.shape.push_back(std::clamp<Index>(axis.dim_value(), 0, 1 << 24));
    }
    if (inputs.size() != 1)
        throw InputError(
            fmt::format("{}: the network has {} inputs, and must have one.", path.string(), inputs.size()));
    return inputs[0];
}

Architecture import_onnx(const onnx::ModelProto& model, const std::filesystem::path& path, const Shape& input,
                         const Plugin& asker) {
    return Importer(model.graph(), path, input, asker).run();
}

}  // namespace steinlab
