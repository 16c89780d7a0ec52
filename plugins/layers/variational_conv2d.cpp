#include "convolution.hpp"
#include "variational.hpp"

STEINLAB_PLUGIN(steinlab::VariationalOf<steinlab::Convolution>, "variational_conv2d",
                "Convolution with noise on its weights");
