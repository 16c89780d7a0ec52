#include "policy_target.hpp"

namespace {

struct Cartpole final : steinlab::PolicyTarget {
    Cartpole() : PolicyTarget("cartpole") {}
};

}  // namespace

STEINLAB_PLUGIN(Cartpole, "cartpole", "Policies that balance a pole, with a policy-gradient estimate for the score");
