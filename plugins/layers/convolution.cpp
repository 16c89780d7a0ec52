#include "convolution.hpp"

#include <steinlab/product.hpp>
#include <steinlab/simd.hpp>
#include <steinlab/tensors.hpp>

#include <fmt/format.h>

#include <dnnl.hpp>
#include <map>
#include <mutex>

// From oneDNN's OpenMP runtime, whose header belongs to one compiler.
extern "C" void omp_set_num_threads(int threads);

namespace steinlab {
namespace {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto f32 = dnnl::memory::data_type::f32;

/// Every use of oneDNN starts here, since it must not start threads of its own.
const dnnl::engine& engine() {
    static const dnnl::engine instance(dnnl::engine::kind::cpu, 0);
    omp_set_num_threads(1);
    return instance;
}

/// Without this, a primitive could not run on two threads at once.
dnnl::primitive_attr own_scratch() {
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    return attributes;
}

Index floats_in(const Layout& layout) {
    return divide_up(static_cast<Index>(layout.get_size()), 64) * 16;
}

struct Argument {
    int role;
    const Layout& layout;
    const float* data;
};

struct Primitive {
    dnnl::primitive primitive;
    Layout scratch;

    Primitive() = default;
    explicit Primitive(const dnnl::primitive_desc_base& description)
        : primitive(description.get()), scratch(description.scratchpad_desc()) {}

    void operator()(std::initializer_list<Argument> arguments) const {
        thread_local const dnnl::stream stream(engine());
        thread_local Matrix<float> room;
        std::unordered_map<int, dnnl::memory> memories{
            {DNNL_ARG_SCRATCHPAD, {scratch, engine(), room.resize(1, floats_in(scratch)).data}}};
        for (const auto& [role, layout, data] : arguments) {
            if (data != nullptr) memories.try_emplace(role, layout, engine(), const_cast<float*>(data));
        }
        primitive.execute(stream, memories);
    }
};

/// Copies weights from one layout to another.
struct Reorder {
    Layout from;
    Layout to;
    Primitive primitive;

    Reorder() = default;
    Reorder(const Layout& source, const Layout& target)
        : from(source),
          to(target),
          primitive(dnnl::reorder::primitive_desc(engine(), from, engine(), to, own_scratch())) {}

    void operator()(const float* source, float* target) const {
        primitive({{DNNL_ARG_FROM, from, source}, {DNNL_ARG_TO, to, target}});
    }
};

}  // namespace

/// oneDNN compiles code for each batch size. The packed weights hold its layout for the way forward, then its layout
/// for the way back, both as it chose them for a typical batch.
struct Convolution::Plans {
    struct Batch {
        Layout input;
        Layout output;
        dnnl::convolution_forward::primitive_desc description;
        Primitive forward{}, to_input{}, to_weights{};
        Reorder unpack{};
    };

    const Convolution& layer;
    Layout plain, any, bias;
    Reorder pack_forward, pack_backward;
    std::mutex mutex;
    std::map<Index, Batch> batches;

    explicit Plans(const Convolution& owner) : layer(owner) {
        dnnl::memory::dims extents = layer.weight_shape;
        if (layer.groups > 1) {
            extents[0] /= layer.groups;
            extents.insert(extents.begin(), layer.groups);
        }
        plain = {extents, f32, layer.groups > 1 ? Tag::goihw : Tag::oihw};
        any = {extents, f32, Tag::any};
        if (layer.bias) bias = {{layer.count}, f32, Tag::x};
        const Batch typical = describe(8, any);
        pack_forward = {plain, typical.description.weights_desc()};
        pack_backward = {plain, describe_backward(typical, any).weights_desc()};
    }

    /// `leading` are the arguments before the window's, and `forward` is what a backward operation belongs to.
    template <class Operation, class Leading, class... Forward>
    typename Operation::primitive_desc description(const Leading& leading, const Forward&... forward) const {
        using Pair = dnnl::memory::dims;
        const Window& w = layer.window;
        const std::tuple window{Pair{w.stride[0], w.stride[1]}, Pair{w.dilation[0] - 1, w.dilation[1] - 1},
                                Pair{w.before[0], w.before[1]}, Pair{w.after[0], w.after[1]}};
        const auto make = [&](const auto&... arguments) -> typename Operation::primitive_desc {
#if DNNL_VERSION_MAJOR >= 3
            return {engine(), arguments..., forward..., own_scratch()};
#else
            return {typename Operation::desc(arguments...), own_scratch(), engine(), forward...};
#endif
        };
        return std::apply(make, std::tuple_cat(leading, window));
    }

    Batch describe(Index rows, const Layout& weights) const {
        const Window& w = layer.window;
        const Layout input({rows, layer.weight_shape[1] * layer.groups, w.input[0], w.input[1]}, f32, Tag::nhwc);
        const Layout output({rows, layer.count, w.output[0], w.output[1]}, f32, Tag::nhwc);
        return {input, output,
                description<dnnl::convolution_forward>(
                    std::tuple(dnnl::prop_kind::forward_training, direct, input, weights, bias, output))};
    }

    dnnl::convolution_backward_data::primitive_desc describe_backward(const Batch& batch, const Layout& weights) const {
        return description<dnnl::convolution_backward_data>(std::tuple(direct, batch.input, weights, batch.output),
                                                            batch.description);
    }

    /// With the primitives that are asked for compiled.
    const Batch& at(Index rows, bool to_input, bool to_weights) {
        const std::lock_guard lock(mutex);
        if (!batches.contains(rows)) batches.emplace(rows, describe(rows, pack_forward.to));
        Batch& batch = batches.at(rows);
        if (!batch.forward.primitive) batch.forward = Primitive(batch.description);
        if (to_input && !batch.to_input.primitive)
            batch.to_input = Primitive(describe_backward(batch, pack_backward.to));
        if (to_weights && !batch.to_weights.primitive) {
            const auto backward = description<dnnl::convolution_backward_weights>(
                std::tuple(direct, batch.input, any, batch.output), batch.description);
            batch.to_weights = Primitive(backward);
            batch.unpack = {backward.diff_weights_desc(), plain};
        }
        return batch;
    }

    static constexpr auto direct = dnnl::algorithm::convolution_direct;
};

Convolution::Convolution() = default;
Convolution::~Convolution() = default;

void Convolution::declare(Options& options) {
    options.add("filters", count, "Number of output channels").required().at_least(1).at_most(1e6);
    window_options_.declare(options);
    options.add("groups", groups, "Into how many groups channels and filters are parted; a filter sees its own only")
        .at_least(1);
    options.add("bias", bias, "Whether a learned constant is added to each channel");
}

Shape Convolution::connect(std::span<const Shape> shapes) {
    const Shape& image = single_image(shapes);
    if (image[2] % groups != 0 || count % groups != 0) {
        refuse("groups", fmt::format("must divide both the {} input channels and the {} filters.", image[2], count));
    }
    window = window_options_.over(image, *this);
    weight_shape = {count, image[2] / groups, window.size[0], window.size[1]};
    Shape output{window.output[0], window.output[1], count};
    if (!checked_count(weight_shape) || !checked_count(output))
        refuse("", fmt::format("needs more than the limit of {} numbers.", max_tensor_size));
    try {
        plans_ = std::make_unique<Plans>(*this);
    } catch (const dnnl::error& error) {
        refuse("", fmt::format("cannot run on a {} image: oneDNN {}.", shape_text(image), error.what()));
    }
    return output;
}

Index Convolution::packed_size() const {
    return floats_in(plans_->pack_forward.to) + floats_in(plans_->pack_backward.to);
}

void Convolution::pack(std::span<const float> weights, std::span<float> packed, Wanted changed) const {
    if (changed != Wanted::all) return;
    plans_->pack_forward(weights.data(), packed.data());
    plans_->pack_backward(weights.data(), &packed[floats_in(plans_->pack_forward.to)]);
}

void Convolution::forward(const Pass& pass) const {
    const Plans::Batch& batch = plans_->at(pass.output.rows, false, false);
    batch.forward({{DNNL_ARG_SRC, batch.input, pass.inputs[0].data},
                   {DNNL_ARG_WEIGHTS, plans_->pack_forward.to, pass.packed.data()},
                   {DNNL_ARG_BIAS, plans_->bias, bias ? pass.weights.last(count).data() : nullptr},
                   {DNNL_ARG_DST, batch.output, pass.output.data}});
}

void Convolution::backward(const Pass& pass, const Gradients& gradients) const {
    const View<float> below = gradients.inputs[0];
    const Plans::Batch& batch = plans_->at(pass.output.rows, !below.empty(), gradients.wanted == Wanted::all);
    const Argument above{DNNL_ARG_DIFF_DST, batch.output, gradients.output.data};
    if (!below.empty()) {
        batch.to_input({above,
                        {DNNL_ARG_WEIGHTS, plans_->pack_backward.to, &pass.packed[floats_in(plans_->pack_forward.to)]},
                        {DNNL_ARG_DIFF_SRC, batch.input, below.data}});
    }
    if (gradients.wanted != Wanted::all) return;
    thread_local Matrix<float> blocked, plain;
    blocked.resize(1, floats_in(batch.unpack.from));
    batch.to_weights({above,
                      {DNNL_ARG_SRC, batch.input, pass.inputs[0].data},
                      {DNNL_ARG_DIFF_WEIGHTS, batch.unpack.from, blocked.data}});
    batch.unpack(blocked.data, plain.resize(count, fan_in()).data);
    vector_for(plain.size(), [sum = gradients.weights.data(), part = plain.data](Index e) { sum[e] += part[e]; });
    if (bias) add_rows({gradients.output.data, gradients.output.size() / count, count}, gradients.weights.last(count));
}

}  // namespace steinlab
