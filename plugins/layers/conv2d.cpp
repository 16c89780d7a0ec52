#include "convolution.hpp"

STEINLAB_PLUGIN(steinlab::Convolution, "conv2d", "Convolution over an image");
