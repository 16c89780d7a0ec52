#include "dense.hpp"

STEINLAB_PLUGIN(steinlab::Dense, "linear", "Fully connected layer");
