cmake_minimum_required(VERSION 3.25)
project(quartic LANGUAGES CXX)

find_package(steinlab CONFIG REQUIRED)
add_executable(quartic main.cpp)
target_link_libraries(quartic PRIVATE steinlab::lab)
