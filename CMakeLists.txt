cmake_minimum_required(VERSION 3.25)
project(steinlab VERSION 0.2.0 LANGUAGES CXX)

option(STEINLAB_TESTS "Build the tests, which need Catch2" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
add_compile_options(-Wall -Wextra)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # GCC 12 raises it inside std::string for "text" + string
endif()

include(cmake/Dependencies.cmake)
include(cmake/SteinlabPlugin.cmake)

add_subdirectory(framework)
add_subdirectory(plugins)

# The program and its plugins, without the tests.
get_directory_property(built_in DIRECTORY plugins BUILDSYSTEM_TARGETS)
add_custom_target(product)
add_dependencies(product steinlab steinlab_lab ${built_in})

add_executable(steinlab-limits tools/bench/limits.cpp)
target_link_libraries(steinlab-limits PRIVATE steinlab::sdk)

include(cmake/Install.cmake)

if(STEINLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
