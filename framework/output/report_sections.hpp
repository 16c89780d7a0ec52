// The parts of a run's report. Each shows a bounded amount, whatever the run's size.
#pragma once

#include "host/embedding.hpp"
#include "host/experiment.hpp"
#include "page.hpp"
#include "scene.hpp"

namespace steinlab {

void add_scene(Page& page, const Scene& scene);
/// Marginals, pairs, modes and the table of parameters.
void add_posterior(Page& page, const Experiment& experiment, const Results& results);
void add_predictions(Page& page, const Predictions& predictions, const Data& data);
void add_information(Page& page, const LayerInformation& layers);
void add_distances(Page& page, const Distances& distances);

}  // namespace steinlab
