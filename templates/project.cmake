cmake_minimum_required(VERSION 3.25)
project(example LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(steinlab CONFIG REQUIRED HINTS [==[@PREFIX@]==])
steinlab_add_plugin(@KIND@ example example.cpp)

enable_testing()
add_test(NAME conformance COMMAND steinlab::steinlab check $<TARGET_FILE:@KIND@-example>)
add_test(NAME recipe COMMAND steinlab::steinlab ${PROJECT_SOURCE_DIR}/recipe.toml --plugins ${PROJECT_BINARY_DIR})
