// The loops behind each operation.
#include "operation.hpp"

#include <steinlab/product.hpp>

namespace steinlab {
namespace {

/// With the number of lanes known to the compiler, an element is a few whole registers.
template <Index Lanes>
struct Loops {
    const Operation& operation;
    Call call;

    template <class Body>
    static void each_lane(Body body) {
#pragma omp simd
        for (Index l = 0; l < Lanes; ++l) body(l);
    }

    /// The result starts as `value` in the first call, and later calls add to it.
    void start_with(double value) const {
        if (call.begin == 0) std::fill_n(call.result, operation.size * Lanes, value);
    }

    void spread() const {
        const Operation& source = *operation.operands[0];
        const double* from = call.operands[0];
        double* to = call.result;
        const Index count = call.end - call.begin;
        if (source.code != Code::constant) {
            std::array<double, Lanes> held;
            each_lane([&](Index l) { held[l] = from[l]; });
            for (Index e = 0; e < count; ++e) each_lane([&](Index l) { to[e * Lanes + l] = held[l]; });
        } else if (source.size == 1) {
            std::fill_n(to, count * Lanes, double{*from});
        } else {
            from += call.begin;
            for (Index e = 0; e < count; ++e) each_lane([=, value = from[e]](Index l) { to[e * Lanes + l] = value; });
        }
    }

    void join() const {
        start_with(0);
        for (std::size_t i = 0; i < operation.operands.size(); ++i) {
            const double* from = call.operands[i];
            double* to = call.result + (*operation.places)[i] * Lanes;
            const Index count = operation.operands[i]->size * Lanes;
#pragma omp simd
            for (Index k = 0; k < count; ++k) to[k] += from[k];
        }
    }

    void gather() const {
        const Index* places = operation.places->data() + call.begin;
        const double* from = call.operands[0];
        double* to = call.result;
        for (Index e = 0, count = call.end - call.begin; e < count; ++e)
            each_lane([=, place = places[e]](Index l) { to[e * Lanes + l] = from[place * Lanes + l]; });
    }

    template <class Merge>
    void scatter(double start, Merge merge) const {
        start_with(start);
        const Index* places = operation.places->data() + call.begin;
        const double* from = call.operands[0];
        for (Index e = 0, count = call.end - call.begin; e < count; ++e) {
            double* to = call.result + places[e] * Lanes;
            each_lane([=](Index l) { to[l] = merge(to[l], from[e * Lanes + l]); });
        }
    }

    void sum() const {
        constexpr Index width = 32;  // enough separate sums to hide the latency of an addition
        start_with(0);
        const double* from = call.operands[0];
        const Index count = (call.end - call.begin) * Lanes;
        Index k = 0;
        if (count >= 2 * width) {
            std::array<double, width> sums{};
            for (; k + width <= count; k += width) {
#pragma omp simd
                for (Index l = 0; l < width; ++l) sums[l] += from[k + l];
            }
            for (Index j = 0; j < width; j += Lanes) each_lane([&](Index l) { call.result[l] += sums[j + l]; });
        }
        for (; k < count; k += Lanes) each_lane([&](Index l) { call.result[l] += from[k + l]; });
    }

    void cumulate() const {
        std::array<double, Lanes> sums{};
        for (Index e = 0; e < operation.size; ++e)
            each_lane([&](Index l) { call.result[e * Lanes + l] = sums[l] += call.operands[0][e * Lanes + l]; });
    }

    /// Σ_k a[k] b[k · stride] over `count` elements.
    static std::array<double, Lanes> dot(const double* a, const double* b, Index stride, Index count) {
        std::array<double, Lanes> sums{};
        for (Index k = 0; k < count; ++k)
            each_lane([&](Index l) { sums[l] += a[k * Lanes + l] * b[k * stride * Lanes + l]; });
        return sums;
    }

    void product() const {
        const Index cols = operation.cols;
        const Index inner = operation.operands[1]->size / cols;
        for (Index e = 0; e < operation.size; ++e) {
            const auto sums =
                dot(call.operands[0] + e / cols * inner * Lanes, call.operands[1] + e % cols * Lanes, cols, inner);
            std::ranges::copy(sums, call.result + e * Lanes);
        }
    }

    void cholesky() const {
        const Index n = operation.cols;
        start_with(0);
        const auto at = [&](Index i, Index j) { return call.result + (i * n + j) * Lanes; };
        for (Index i = 0; i < n; ++i) {
            for (Index j = 0; j <= i; ++j) {
                auto rest = dot(at(i, 0), at(j, 0), 1, j);
                each_lane([&](Index l) { rest[l] = call.operands[0][(i * n + j) * Lanes + l] - rest[l]; });
                if (j < i) each_lane([&](Index l) { at(i, j)[l] = rest[l] / at(j, j)[l]; });
                if (j == i) each_lane([&](Index l) { at(i, i)[l] = std::sqrt(rest[l] > 0 ? rest[l] : -1); });
            }
        }
    }

    void solve() const {
        const Index cols = operation.cols;
        const Index n = operation.size / cols;
        for (Index e = 0; e < operation.size; ++e) {
            const Index i = e / cols;
            const double* row = call.operands[0] + i * n * Lanes;
            const auto known = dot(row, call.result + e % cols * Lanes, cols, i);
            each_lane([&](Index l) {
                call.result[e * Lanes + l] = (call.operands[1][e * Lanes + l] - known[l]) / row[i * Lanes + l];
            });
        }
    }

    void run() const {
        vectorized([self = *this] {
            switch (self.operation.code) {
                case Code::spread:
                    return self.spread();
                case Code::join:
                    return self.join();
                case Code::gather:
                    return self.gather();
                case Code::scatter:
                    return self.scatter(0, [](double a, double b) { return a + b; });
                case Code::scatter_max:
                    return self.scatter(-HUGE_VAL, [](double a, double b) { return a < b || b != b ? b : a; });
                case Code::sum:
                    return self.sum();
                case Code::cumulate:
                    return self.cumulate();
                case Code::product:
                    return self.product();
                case Code::cholesky:
                    return self.cholesky();
                case Code::solve:
                    return self.solve();
                default:
                    return;
            }
        });
    }
};

/// The lanes of b count as more columns, so this is one ordinary product.
void multiply_by_constant(const Operation& operation, const Call& call) {
    const Index width = operation.cols * call.lanes;
    const Index rows = (call.end - call.begin) / operation.cols;
    const bool is_forward = operation.code == Code::product;
    const Index inner = (is_forward ? operation.operands[1]->size : operation.size) / operation.cols;
    const View<const double> a(call.operands[0] + call.begin / operation.cols * inner, rows, inner);
    if (is_forward) return multiply(a, View(call.operands[1], inner, width), {call.result, rows, width});
    const Write write = call.begin == 0 ? Write::replace : Write::add;
    if (width == 1) return multiply(View(call.operands[1], 1, rows), a, {call.result, 1, inner}, write);
    multiply(transposed(a), View(call.operands[1], rows, width), {call.result, inner, width}, write);
}

bool has_constant_factor(const Operation& operation) {
    return operation.code == Code::coproduct ||
           (operation.code == Code::product && operation.operands[0]->code == Code::constant);
}

}  // namespace

Flow flow_of(const Operation& operation) {
    const Index none = std::ssize(operation.operands);
    switch (operation.code) {
        case Code::map:
            return {operation.size, 0, true};
        case Code::spread:
        case Code::gather:
            return {operation.size, none, true};
        case Code::scatter:
        case Code::scatter_max:
        case Code::sum:
            return {operation.operands[0]->size, 0, false};
        case Code::product:
            return {operation.size, none, has_constant_factor(operation) && operation.cols == 1};
        case Code::coproduct:
            return {operation.operands[1]->size, operation.cols == 1 ? 1 : none, false};
        default:
            return {operation.size, none, false};
    }
}

void execute(const Operation& operation, const Call& call) {
    if (operation.code == Code::map)
        return operation.function->apply((call.end - call.begin) * call.lanes, call.operands, call.result);
    if (has_constant_factor(operation)) return multiply_by_constant(operation, call);
    switch (call.lanes) {
        case 1:
            return Loops<1>{operation, call}.run();
        case 8:
            return Loops<8>{operation, call}.run();
        case 16:
            return Loops<16>{operation, call}.run();
        default:
            return Loops<32>{operation, call}.run();
    }
}

}  // namespace steinlab
