#pragma once

#include <steinlab/view.hpp>

#include <map>
#include <string>

namespace steinlab {

/// What an algorithm needs to carry on later. It lists its fields once, in `exchange`, and the same list serves
/// for saving and for restoring into a freshly started instance.
class STEINLAB_API State {
public:
    using Fields = std::map<std::string, std::string>;

    /// For saving.
    State() = default;
    /// For restoring. A field that is missing or has another size is an InputError.
    explicit State(Fields saved) : fields_(std::move(saved)), restoring_(true) {}

    template <class T>
    requires std::is_arithmetic_v<T>
    void field(const std::string& name, T& value) { field(name, std::span(&value, 1)); }

    template <class T>
    void field(const std::string& name, std::span<T> values) {
        bytes(name, std::as_writable_bytes(values));
    }

    /// These two take the size that was saved.
    template <class T>
    void field(const std::string& name, std::vector<T>& values) {
        if (restoring_) values.resize(saved_size(name) / sizeof(T));
        field(name, std::span(values));
    }

    template <class T>
    void field(const std::string& name, Matrix<T>& matrix) {
        Index cols = matrix.cols;
        field(name + ".cols", cols);
        if (restoring_ && cols > 0) matrix.resize(static_cast<Index>(saved_size(name) / sizeof(T)) / cols, cols);
        if (restoring_ && cols <= 0) matrix = {};
        field(name, matrix.flat());
    }

    /// Several numbers or enumerators, known by their order.
    template <class... T>
    void numbers(const std::string& name, T&... values) {
        int place = 0;
        (field(name + '.' + std::to_string(++place), std::span(&values, 1)), ...);
    }

    const Fields& fields() const { return fields_; }

private:
    std::size_t saved_size(const std::string& name) const;
    void bytes(const std::string& name, std::span<std::byte> memory);

    Fields fields_;
    bool restoring_ = false;
};

}  // namespace steinlab
