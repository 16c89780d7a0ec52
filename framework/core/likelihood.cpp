#include <steinlab/likelihood.hpp>

namespace steinlab {

double fit(Likelihood likelihood, View<const float> outputs, std::span<const float> responses, float weight,
           View<float> gradient) {
    const float* y = responses.data();
    if (likelihood == Likelihood::gaussian) {
        return vector_sum(outputs.rows, [=](Index i) {
            const float error = y[i] - outputs.data[i];
            gradient.data[i] = weight * error;
            return -0.5 * error * error;
        });
    }
    if (likelihood == Likelihood::bernoulli) {
        return vector_sum(outputs.rows, [=](Index i) {
            gradient.data[i] = weight * (y[i] - sigmoid(outputs.data[i]));
            return static_cast<double>(bernoulli_logit(y[i], outputs.data[i]));
        });
    }
    double sum = 0;
    for (Index i = 0; i < outputs.rows; ++i) {
        const auto label = static_cast<Index>(y[i]);
        std::ranges::copy(outputs.row(i), gradient.row(i).begin());
        sum += outputs(i, label) - softmax(gradient.row(i));
        for (Index c = 0; c < outputs.cols; ++c)
            gradient(i, c) = weight * ((c == label ? 1.0F : 0.0F) - gradient(i, c));
    }
    return sum;
}

}  // namespace steinlab
