find_package(Catch2 CONFIG REQUIRED)
include(Catch)

# Plugins as a stranger would write them, some of them faulty. Only the tests look in this folder.
block()
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
  steinlab_add_plugin(target faulty plugins/faulty.cpp)
  steinlab_add_plugin(sampler forgetful plugins/forgetful.cpp)
  steinlab_add_plugin(target gamma plugins/gamma.cpp)
  steinlab_add_plugin(schedule ones plugins/ones.cpp)
  steinlab_add_plugin(kernel stale plugins/stale.cpp)
  steinlab_add_plugin(distribution von_mises plugins/von_mises.cpp)
  steinlab_add_plugin(environment levers plugins/levers.cpp)
  add_library(bridge MODULE plugins/bridge.cpp)
  target_link_libraries(bridge PRIVATE nlohmann_json::nlohmann_json)
endblock()

# The templates and the example, so that they get the compiler's warnings and the lint.
file(GLOB samples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/templates/*.cpp ${PROJECT_SOURCE_DIR}/examples/*/*.cpp)
add_library(samples OBJECT ${samples})
target_link_libraries(samples PRIVATE steinlab::sdk)

add_executable(steinlab_tests
  auto_test.cpp commands_test.cpp conformance_test.cpp core_test.cpp distributions_test.cpp download_test.cpp
  errors_test.cpp experiments_test.cpp formula_data_test.cpp formula_test.cpp images_test.cpp import_test.cpp
  install_test.cpp layers_test.cpp manual_test.cpp
  methods_test.cpp models_test.cpp radial_test.cpp ranks_test.cpp report_test.cpp resume_test.cpp
  stan_test.cpp stored_test.cpp study_test.cpp
  support/browser.cpp support/lab.cpp support/main.cpp support/networks.cpp support/program.cpp svgd_test.cpp
  sweep_test.cpp table_test.cpp trainers_test.cpp)
target_link_libraries(steinlab_tests PRIVATE steinlab_host
  Boost::headers $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>
  found::netcdf found::turbojpeg nlohmann_json::nlohmann_json onnx_proto PNG::PNG)
target_compile_definitions(steinlab_tests PRIVATE
  CATCH_MAJOR=${Catch2_VERSION_MAJOR} SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")
target_compile_options(steinlab_tests PRIVATE -O1) # compiles in half the time
add_dependencies(steinlab_tests product)
catch_discover_tests(steinlab_tests PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 900)
