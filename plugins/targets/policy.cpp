#include "policy_target.hpp"

STEINLAB_PLUGIN(steinlab::PolicyTarget, "policy", "Policies for any environment, weighted by their expected return");
