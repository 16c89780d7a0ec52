#include <steinlab/files.hpp>
#include <steinlab/target.hpp>

#include <dlfcn.h>
#include <fmt/format.h>

#include <bit>
#include <mutex>
#include <sstream>

namespace {

using namespace steinlab;

/// The part of BridgeStan's C interface (version 2) that is used. Calls return 0 on success.
struct Bridge {
    using Message = char**;
    void* (*model_construct)(const char* data, unsigned seed, Message);
    void (*model_destruct)(void*);
    void (*free_error_msg)(char*);
    const char* (*model_info)(const void*);
    const char* (*param_names)(const void*, bool transformed, bool generated);
    int (*param_unc_num)(const void*);
    int (*param_constrain)(const void*, bool transformed, bool generated, const double*, double*, void* rng, Message);
    int (*param_unconstrain)(const void*, const double*, double*, Message);
    int (*log_density_gradient)(const void*, bool propto, bool jacobian, const double*, double*, double*, Message);
    void* (*rng_construct)(unsigned seed, Message);
    void (*rng_destruct)(void*);
};

/// A library without STAN_THREADS keeps one tape for all of its models.
std::mutex tape;

class Stan final : public Target {
public:
    ~Stan() override {
        if (model_ != nullptr) bridge_.model_destruct(model_);
    }

    void declare(Options& options) override {
        options.add("library", library_, "A model compiled with BridgeStan, NAME_model.so. Loading it runs its code")
            .required();
        options.add("data", data_, "The model's data, in Stan's JSON format");
    }

    void prepare(const Data* /*data*/) override {
        link();
        const Buffer<char> text = data_.empty() ? Buffer<char>() : read_text(data_);
        const std::lock_guard lock(tape);
        char* message = nullptr;
        model_ = bridge_.model_construct(std::string(text.begin(), text.end()).c_str(), 1, &message);
        if (model_ == nullptr) refuse("data", fmt::format("does not suit the model. {}", take(message)));
        is_thread_safe_ =
            std::string_view(bridge_.model_info(model_)).find("STAN_THREADS=true") != std::string_view::npos;
        dimension_ = bridge_.param_unc_num(model_);
        if (dimension_ < 1) refuse("library", "holds a model without parameters.");
        names_.parameters = names_in(bridge_.param_names(model_, false, false));
        names_.derived = names_in(bridge_.param_names(model_, true, true));
        names_.derived.erase(names_.derived.begin(), names_.derived.begin() + std::ssize(names_.parameters));
    }

    Index dimension() const override { return dimension_; }
    Cost cost(Index /*batch*/) const override { return {is_thread_safe_ ? 5000.0 : 0}; }
    Names names() const override { return names_; }

    /// The gradient's call also gives the log density; the other call would drop different constants, and cost as much.
    void evaluate(const Query& query) const override {
        thread_local Matrix<double> scratch;
        const View<double> score = query.score_or(scratch);
        const auto lock = guard();
        for (Index i = 0; i < query.points.rows; ++i) {
            double value = NAN;
            if (bridge_.log_density_gradient(model_, true, true, &query.points(i, 0), &value, &score(i, 0), nullptr) !=
                0)
                std::ranges::fill(score.row(i), value = NAN);
            if (!query.log_density.empty()) query.log_density[i] = value;
        }
    }

    std::string explain(std::span<const double> point) const override {
        std::vector<double> results(dimension_ + 1);
        char* message = nullptr;
        const auto lock = guard();
        bridge_.log_density_gradient(model_, true, true, point.data(), &results.back(), results.data(), &message);
        return take(message);
    }

    /// Generated quantities are seeded by the point, so they do not depend on the thread or the order.
    void constrain(std::span<const double> point, std::span<double> values) const override {
        Random random;
        for (const double coordinate : point) random = random.stream(std::bit_cast<Index>(coordinate));
        const auto lock = guard();
        void* generator = bridge_.rng_construct(static_cast<unsigned>(random.bits()), nullptr);
        if (bridge_.param_constrain(model_, true, true, point.data(), values.data(), generator, nullptr) != 0) {
            std::ranges::fill(values, NAN);
            bridge_.param_constrain(model_, false, false, point.data(), values.data(), nullptr, nullptr);
        }
        bridge_.rng_destruct(generator);
    }

    void unconstrain(std::span<const double> parameters, std::span<double> point) const override {
        const auto lock = guard();
        if (bridge_.param_unconstrain(model_, parameters.data(), point.data(), nullptr) != 0)
            std::ranges::fill(point, NAN);
    }

    void start(Random& random, std::span<double> point) const override {
        for (double& coordinate : point) coordinate = 4 * random.uniform() - 2;
    }

private:
    void link() {
        require_library(library_);
        void* handle = dlopen(library_.c_str(), RTLD_NOW | RTLD_NODELETE);
        if (handle == nullptr) refuse("library", fmt::format("cannot be loaded. {}.", dlerror()));
        const auto find = [&]<class Function>(Function*& function, const char* name) {
            function = reinterpret_cast<Function*>(dlsym(handle, name));
            if (function == nullptr)
                refuse("library", fmt::format("is not a model of BridgeStan 2: it lacks {}.", name));
        };
        find(bridge_.model_construct, "bs_model_construct");
        find(bridge_.model_destruct, "bs_model_destruct");
        find(bridge_.free_error_msg, "bs_free_error_msg");
        find(bridge_.model_info, "bs_model_info");
        find(bridge_.param_names, "bs_param_names");
        find(bridge_.param_unc_num, "bs_param_unc_num");
        find(bridge_.param_constrain, "bs_param_constrain");
        find(bridge_.param_unconstrain, "bs_param_unconstrain");
        find(bridge_.log_density_gradient, "bs_log_density_gradient");
        find(bridge_.rng_construct, "bs_rng_construct");
        find(bridge_.rng_destruct, "bs_rng_destruct");
    }

    std::unique_lock<std::mutex> guard() const {
        return is_thread_safe_ ? std::unique_lock<std::mutex>() : std::unique_lock(tape);
    }

    std::string take(char* message) const {
        if (message == nullptr) return {};
        std::string text = message;
        bridge_.free_error_msg(message);
        return text.erase(text.find_last_not_of(" \n") + 1);
    }

    /// `a,b.1.2` as `a` and `b[1,2]`.
    static std::vector<std::string> names_in(const char* list) {
        std::vector<std::string> names;
        std::istringstream stream(list);
        for (std::string name; std::getline(stream, name, ',');) {
            if (const std::size_t dot = name.find('.'); dot != std::string::npos) {
                std::ranges::replace(name, '.', ',');
                name.replace(dot, 1, "[") += ']';
            }
            names.push_back(name);
        }
        return names;
    }

    std::filesystem::path library_, data_;

    Bridge bridge_{};
    void* model_ = nullptr;
    bool is_thread_safe_ = false;
    Index dimension_ = 0;
    Names names_;
};

}  // namespace

STEINLAB_PLUGIN(Stan, "stan", "Any Stan model, compiled with BridgeStan");
