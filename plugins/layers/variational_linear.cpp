#include "dense.hpp"
#include "variational.hpp"

STEINLAB_PLUGIN(steinlab::VariationalOf<steinlab::Dense>, "variational_linear",
                "Fully connected layer with noise on its weights");
