#pragma once

#include <steinlab/network.hpp>
#include <steinlab/target.hpp>

namespace steinlab {

/// A target that is the posterior of a prediction problem, given the training rows of `[data]`.
/// It overrides `predict` too.
class STEINLAB_API Model : public Target {
public:
    static constexpr const char* kind = "model";

    /// Takes the place of `prepare`; `data()` is at hand from here on.
    virtual void build() = 0;

    /// Called in place of `prepare` when a trainer is to fit the model: its network, connected, or null if it has none.
    virtual const Architecture* architecture(const Data& /*data*/) { return nullptr; }

    std::optional<Demand> demand() const override { return Demand(); }
    void prepare(const Data* data) final;
    std::span<const Index> rows() const final { return data_->training_rows; }

protected:
    const Data& data() const { return *data_; }

    /// Calls `visit(chunk, weight)` on the query's rows, at most `limit` at a time. `weight` scales a
    /// minibatch's likelihood up to all training rows.
    template <class Visit>
    void for_each_chunk(const Query& query, Index limit, Visit visit) const {
        const auto batch = query.batch.empty() ? rows() : query.batch;
        const double weight = static_cast<double>(rows().size()) / static_cast<double>(batch.size());
        for (Index begin = 0; begin < std::ssize(batch); begin += limit) {
            visit(batch.subspan(begin, std::min(limit, std::ssize(batch) - begin)), weight);
        }
    }

private:
    const Data* data_ = nullptr;
};

}  // namespace steinlab
