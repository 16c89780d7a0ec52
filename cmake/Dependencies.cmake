find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(Eigen3 CONFIG REQUIRED) # without a version, as asking for 3.4 refuses Eigen 5
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(ZLIB REQUIRED)

# Makes the target found::NAME for a library that has no CMake package.
function(steinlab_find name)
  cmake_parse_arguments(arg "OPTIONAL" "HEADER;LIBRARY" "" ${ARGN})
  if(NOT arg_OPTIONAL)
    set(required REQUIRED)
  endif()
  find_path(${name}_INCLUDE_DIR ${arg_HEADER} ${required})
  if(arg_LIBRARY)
    find_library(${name}_LIBRARY ${arg_LIBRARY} ${required})
  endif()
  if(${name}_INCLUDE_DIR AND (${name}_LIBRARY OR NOT arg_LIBRARY))
    add_library(found::${name} INTERFACE IMPORTED)
    target_include_directories(found::${name} INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(found::${name} INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

steinlab_find(cgif HEADER cgif.h LIBRARY cgif)
steinlab_find(csv HEADER csv.h LIBRARY csv)
steinlab_find(nettle HEADER nettle/sha2.h LIBRARY nettle)
steinlab_find(random123 HEADER Random123/philox.h)

# Optional: see the end of plugins/CMakeLists.txt.
find_package(OpenMP QUIET) # only to keep oneDNN from starting threads
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
find_package(PNG QUIET)
set(CMAKE_FIND_PACKAGE_PREFER_CONFIG ON) # a current ONNX loads Protobuf that way, and the two ways clash
find_package(Protobuf QUIET)
if(Protobuf_FOUND)
  find_package(ONNX CONFIG QUIET)
  if(TARGET ONNX::onnx_proto AND NOT TARGET onnx_proto) # its name in current versions
    add_library(onnx_proto INTERFACE IMPORTED)
    target_link_libraries(onnx_proto INTERFACE ONNX::onnx_proto protobuf::libprotobuf)
  endif()
endif()
steinlab_find(dnnl OPTIONAL HEADER dnnl.hpp LIBRARY dnnl) # its own CMake package asks for OpenCL's headers
steinlab_find(netcdf OPTIONAL HEADER netcdf_mem.h LIBRARY netcdf)
steinlab_find(turbojpeg OPTIONAL HEADER turbojpeg.h LIBRARY turbojpeg)
