# steinlab_add_plugin(KIND NAME SOURCE... [LIBRARIES library...])
#
# Builds KIND-NAME.so, which exports only its descriptor. The CMake target is KIND-NAME too.
function(steinlab_add_plugin kind name)
  cmake_parse_arguments(arg "" "" "LIBRARIES" ${ARGN})
  set(target ${kind}-${name})
  add_library(${target} MODULE ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${target} PRIVATE steinlab::sdk ${arg_LIBRARIES})
  set_target_properties(${target} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map LINKER:-z,defs LINKER:-z,nodelete)
endfunction()
