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

    const Fields& fields() const { return fields_; }

private:
    void bytes(const std::string& name, std::span<std::byte> memory);

    Fields fields_;
    bool restoring_ = false;
};

}  // namespace steinlab
