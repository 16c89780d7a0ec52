# The SDK: its headers, and the core library behind them.
add_library(steinlab_core SHARED
  core/batches.cpp core/density.cpp core/discrepancy.cpp
  core/domains.cpp core/draws.cpp core/errors.cpp core/expression/arrays.cpp
  core/expression/execute.cpp core/expression/functions.cpp core/expression/gradient.cpp core/expression/operation.cpp
  core/expression/program.cpp core/expression/linear_form.cpp core/files.cpp core/fitted.cpp core/libsvm.cpp
  core/likelihood.cpp core/memory.cpp
  core/mixing.cpp core/network.cpp core/optimizer.cpp core/pair_forces.cpp
  core/pair_median.cpp core/pair_tiles.cpp core/parallel.cpp
  core/plugin.cpp core/predictions.cpp core/product.cpp core/radial.cpp core/random.cpp core/sampler.cpp
  core/schedule.cpp core/selection.cpp core/simd.cpp core/state.cpp core/statistics.cpp core/table.cpp
  core/table_dialect.cpp core/target.cpp core/tensors.cpp)
add_library(steinlab::sdk ALIAS steinlab_core)
target_compile_features(steinlab_core PUBLIC cxx_std_20)
target_include_directories(steinlab_core PRIVATE .
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# These let loops vectorise without giving up NaN and infinity, as -ffast-math would.
target_compile_options(steinlab_core PUBLIC -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast)
# Eigen's memory must be freed with the alignment that it was allocated with, whatever each library's -march.
target_compile_definitions(steinlab_core PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
target_link_libraries(steinlab_core PRIVATE
  Boost::headers Eigen3::Eigen fmt::fmt found::csv found::random123 hwy::hwy hwy::hwy_contrib ICU::uc nlohmann_json::nlohmann_json
  Threads::Threads ZLIB::ZLIB)

# The report's page, style and scripts are compiled in.
foreach(name page.html page.css charts.js heatmap.js page.js)
  string(MAKE_C_IDENTIFIER ${name} variable)
  file(READ output/page/${name} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS output/page/${name})
endforeach()
configure_file(output/page_files.hpp.in generated/page_files.hpp @ONLY)

add_library(steinlab_host STATIC
  host/assembly.cpp host/assessment.cpp host/checkpoint.cpp host/comparison.cpp host/embedding.cpp host/experiment.cpp
  host/conformance/algorithms.cpp host/conformance/densities.cpp host/conformance/kernels.cpp
  host/conformance/layers.cpp host/conformance/suite.cpp
  host/film.cpp host/gradient_check.cpp host/pacer.cpp
  host/particle_assessment.cpp host/recipe.cpp host/registry.cpp host/run.cpp
  host/schema.cpp host/scores.cpp host/setting.cpp host/sha256.cpp host/shelf.cpp host/stored_run.cpp host/study.cpp
  host/sweep.cpp host/verdict.cpp output/animation.cpp output/canvas.cpp output/page.cpp output/report.cpp
  output/report_information.cpp output/report_posterior.cpp output/report_predictions.cpp output/report_study.cpp
  output/run_folder.cpp output/scene.cpp output/study_tables.cpp output/summary.cpp output/tables.cpp
  output/terminal.cpp)
target_include_directories(steinlab_host PUBLIC .)
target_include_directories(steinlab_host SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(steinlab_host PUBLIC STEINLAB_VERSION="${PROJECT_VERSION}" PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(steinlab_host
  PUBLIC steinlab::sdk fmt::fmt
  PRIVATE Boost::headers found::cgif found::nettle nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus ${CMAKE_DL_LIBS})

# The host for other programs.
add_library(steinlab_lab SHARED host/lab.cpp)
target_link_libraries(steinlab_lab PUBLIC steinlab::sdk PRIVATE steinlab_host)

add_executable(steinlab cli/catalogue.cpp cli/check.cpp cli/execution.cpp cli/job.cpp cli/main.cpp cli/run.cpp
  cli/new_plugin.cpp cli/schema.cpp cli/session.cpp cli/stored.cpp cli/sweep.cpp cli/test_fit.cpp)
target_link_libraries(steinlab PRIVATE steinlab_host Boost::program_options nlohmann_json::nlohmann_json)
