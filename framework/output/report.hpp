#pragma once

#include "host/embedding.hpp"
#include "host/experiment.hpp"
#include "host/study.hpp"
#include "scene.hpp"

namespace steinlab {

/// `scene` is null if the target cannot be drawn.
std::string report_html(const Experiment& experiment, const Results& results, const Scene* scene,
                        const std::string& recipe);

/// `against` is the metric for the horizontal axes, or empty. `distances` is null unless the runs made task embeddings.
std::string study_report_html(const Study& study, const std::string& against, const Distances* distances,
                              const std::string& recipe);

std::string distances_report_html(const Distances& distances);

}  // namespace steinlab
