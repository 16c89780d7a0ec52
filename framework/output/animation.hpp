#pragma once

#include "scene.hpp"

namespace steinlab {

/// The bytes of a looping GIF.
std::string animation_gif(const Scene& scene);

}  // namespace steinlab
