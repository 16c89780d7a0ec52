#pragma once

#include "results.hpp"

#include <steinlab/target.hpp>

namespace steinlab {

/// Tests deterministic particles against Stein's identities (docs/methods.md). `scores` are on all rows.
Verdict judge_particles(View<const double> particles, View<const double> scores, const Target& target);

Verdict judge_chains(const Draws& draws, const Diagnosis& diagnosis);

/// For draws that have mixed: says so if Stein's identity puts a variance off by more than a fifth.
std::optional<std::string> find_bias(View<const double> draws, View<const double> scores, const Target& target);

/// Tests whether predictions of training rows beat those that ignore the inputs.
Verdict judge_predictions(const Predictions& predictions, const Data& data);

}  // namespace steinlab
